#include "bridge/fields.hpp"

#include <fmt/core.h>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd::bridge {
namespace {

/// Calls `escape(text, pattern before, pattern after)` for each field.
template <class Escape>
std::string fill(std::string_view pattern, const Event& event, Escape escape) {
  std::string filled;
  for (std::size_t at = 0;;) {
    const auto open = pattern.find('{', at);
    filled += pattern.substr(at, open - at);
    if (open == std::string_view::npos) {
      return filled;
    }
    const auto close = pattern.find('}', open);
    if (close == std::string_view::npos) {
      throw Error("a { opens a field such as {name}, and this one is never closed");
    }
    at = close + 1;
    filled += escape(text_of(field_of(event, pattern.substr(open + 1, close - open - 1))),
                     pattern.substr(0, open), pattern.substr(at));
  }
}

bool is_plain(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         c == '-' || c == '.';
}

std::string address_part(std::string_view text) {
  const bool only_dots = text.find_first_not_of('.') == std::string_view::npos;
  std::string part = text.empty() ? "_" : "";
  for (const char c : text) {
    part += c == ' '                    ? "_"
            : is_plain(c) && !only_dots ? std::string(1, c)
                                        : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return part;
}

}  // namespace

void check_fields(std::string_view pattern) { fill_address(pattern, {}); }

Value field_of(const Event& event, std::string_view field) {
  if (constexpr std::string_view kPayload = "payload."; field.starts_with(kPayload)) {
    const auto entry = event.payload.find(std::string(field.substr(kPayload.size())));
    return entry != event.payload.end() ? entry->second : "";
  }
  if (const auto index = field == "value" || field == "values" ? 1
                         : field.starts_with("value.")         ? words::to_number(field.substr(6))
                                                               : std::nullopt;
      index >= 1) {
    return *index <= static_cast<double>(event.values.size())
               ? event.values[static_cast<std::size_t>(*index) - 1]
               : 0.0F;
  }
  const Position& position = event.position;
  const auto whole = [](auto number) { return static_cast<std::int32_t>(number); };
  const auto real = [](double number) { return static_cast<float>(number); };
  const std::initializer_list<std::pair<std::string_view, Value>> fields{
      // A segment event's name starts with its mark, as in entry/combat.
      {"name",
       event.kind == EventKind::segment ? event.name.substr(event.name.find('/') + 1) : event.name},
      {"leaf", event.name.substr(event.name.rfind('/') + 1)},
      {"player", event.player},
      {"segment", std::string(position.segment)},
      {"beat", whole(position.beat_in_bar)},
      {"bar", whole(position.bar)},
      {"beats_per_bar", whole(position.beats_per_bar)},
      {"index", whole(event.index)},
      {"bpm", real(position.heard_bpm)},
      {"seconds", real(position.seconds)},
      {"duration", real(event.duration_seconds / position.speed)}};
  std::vector<std::string> names{"payload.KEY", "value", "value.N", "values"};
  for (const auto& [name, value] : fields) {
    if (name == field) {
      return value;
    }
    names.emplace_back(name);
  }
  throw Error(words::unknown_name("field", field, names));
}

double number_of(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return words::to_number(*text).value_or(0);
  }
  return std::holds_alternative<float>(value) ? double{std::get<float>(value)}
                                              : std::get<std::int32_t>(value);
}

std::string text_of(const Value& value) {
  return std::visit([](const auto& each) { return fmt::format("{}", each); }, value);
}

Value fill_value(std::string_view pattern, const Event& event) {
  if (pattern.starts_with('{') && pattern.find('}') + 1 == pattern.size()) {
    return field_of(event, pattern.substr(1, pattern.size() - 2));
  }
  return fill(
      pattern, event, [](std::string text, std::string_view before, std::string_view /*after*/) {
        const bool quoted =
            std::ranges::count(before, '"') % 2 == 1 || std::ranges::count(before, '\'') % 2 == 1;
        std::ranges::replace_if(
            text,
            [&](char c) {
              return !is_plain(c) && (c & 0x80) == 0 && !(quoted && (c == ' ' || c == '/'));
            },
            '_');
        return text;
      });
}

std::string fill_address(std::string_view pattern, const Event& event) {
  return fill(pattern, event,
              [](const std::string& text, std::string_view /*before*/, std::string_view after) {
                std::string parts;
                for (const std::string_view part : after.empty()
                                                       ? words::split(text, '/')
                                                       : std::vector<std::string_view>{text}) {
                  parts += (parts.empty() ? "" : "/") + address_part(part);
                }
                return parts;
              });
}

}  // namespace beatd::bridge
