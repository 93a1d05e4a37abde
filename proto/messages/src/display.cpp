#include "beatd/wire/display.hpp"

#include <fmt/core.h>
#include <fmt/format.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "beatd/words/text.hpp"

namespace beatd::wire {
namespace {

std::string place_text(const v1::Position& position) {
  std::string text = words::format_clock(position.seconds());
  if (position.bpm() > 0) {
    text += fmt::format("  bar {} beat {}", position.bar(), position.beat_in_bar());
  }
  return text;
}

double to_ms(std::int64_t ns) { return static_cast<double>(ns) / 1e6; }

std::string value_text(const google::protobuf::Message& message,
                       const google::protobuf::FieldDescriptor& field, int index) {
  const auto& reflection = *message.GetReflection();
  if (field.type() == google::protobuf::FieldDescriptor::TYPE_STRING) {
    const std::string text = index < 0 ? reflection.GetString(message, &field)
                                       : reflection.GetRepeatedString(message, &field, index);
    const bool is_path =
        field.containing_type() == v1::Load::descriptor() && field.name() != "meter";
    return is_path ? std::filesystem::path(text).filename().string() : text;
  }
  std::string text;
  google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index, &text);
  const double number = words::to_number(text).value_or(0);
  return field.name().ends_with("_ns")       ? fmt::format("{:g}s", number / 1e9)
         : field.name().ends_with("seconds") ? fmt::format("{:g}s", number)
         : text == "true"                    ? ""
                                             : text;
}

/// Each field that is set, by its name and value, so that a new command needs no code here.
void add_fields(const google::protobuf::Message& message, std::string& text) {
  static const std::set<std::string> unnamed{"name",    "value",    "path", "more_paths",
                                             "seconds", "bar_beat", "at",   "start",
                                             "regrid",  "commands"};
  static const std::set<std::string> left_out{"player", "when", "payload", "map_options"};
  static const std::map<std::string, std::string> spellings{
      {"parameter", "param"}, {"twice", "double"}, {"end", "to"}};
  const auto& reflection = *message.GetReflection();
  for (int number = 0; number < message.GetDescriptor()->field_count(); ++number) {
    const auto& field = *message.GetDescriptor()->field(number);
    const bool is_set = field.is_repeated()
                            ? reflection.FieldSize(message, &field) > 0
                            : reflection.HasField(message, &field) || field.name() == "value";
    if (!is_set || left_out.contains(field.name())) {
      continue;
    }
    if (std::string name =
            spellings.contains(field.name()) ? spellings.at(field.name()) : field.name();
        !unnamed.contains(name)) {
      name = name.substr(0, std::min(name.rfind("_ns"), name.rfind("_seconds")));
      std::ranges::replace(name, '_', '-');
      text += ' ' + name;
    }
    const int end = field.is_repeated() ? reflection.FieldSize(message, &field) : 0;
    for (int index = field.is_repeated() ? 0 : -1; index < end; ++index) {
      text += index > 0 ? "," : "";
      if (field.message_type() != nullptr) {
        add_fields(index < 0 ? reflection.GetMessage(message, &field)
                             : reflection.GetRepeatedMessage(message, &field, index),
                   text);
      } else if (const std::string value = value_text(message, field, index); !value.empty()) {
        text += ' ' + value;
      }
    }
  }
}

}  // namespace

std::string describe(const v1::Command& command) {
  std::string text;
  add_fields(command, text);
  return words::printable(words::trim(text));
}

std::string describe(const v1::Pending& pending, std::int64_t now_ns) {
  std::string text;
  for (const auto& entry : pending.commands()) {
    text +=
        fmt::format("{}  {}  {}  {}\n", entry.id(),
                    words::printable(fmt::format("{}", fmt::join(entry.players(), ","))),
                    words::printable(entry.command()),
                    entry.held() ? "held by a pause"
                    : !entry.drop_cause().empty()
                        ? "will be dropped: " + words::printable(entry.drop_cause())
                        : fmt::format("in {:.3f} s", to_ms(entry.heard_at_ns() - now_ns) / 1000));
  }
  return text.empty() ? "no command is waiting" : std::string(words::trim(text));
}

std::string describe(const v1::Position& position) {
  std::string text = words::lower(v1::Position::State_Name(position.state()));
  if (position.segment().empty()) {
    return text + "  nothing is loaded";
  }
  text += fmt::format("  {}  {}", words::printable(position.segment()), place_text(position));
  text += position.bpm() > 0 ? fmt::format("  {:.6g} BPM {}", position.bpm(), position.meter())
                             : "  no tempo";
  if (position.speed() != 1) {
    text += fmt::format("  speed {:.3g}", position.speed());
  }
  if (position.loop_index() > 0) {
    text += fmt::format("  pass {}", position.loop_index() + 1);
  }
  return text;
}

std::string describe(const v1::Event& event) {
  std::string text = fmt::format("{:<28}", words::printable(event.topic()));
  if (event.kind() != v1::Event::STATUS) {
    text += " " + place_text(event.position());
  }
  if (event.kind() == v1::Event::STATUS || event.kind() == v1::Event::TRANSPORT) {
    text += "  " + words::printable(event.name());
  }
  for (const float value : event.values()) {
    text += fmt::format("  {:.4g}", value);
  }
  for (const auto& [key, value] : Payload(event.payload().begin(), event.payload().end())) {
    text += fmt::format("  {}={}", words::printable(key), words::printable(value));
  }
  if (event.revision() != v1::Event::NONE) {
    text += "  " + words::lower(v1::Event::Revision_Name(event.revision()));
  }
  return event.late() ? text + "  late" : text;
}

std::string describe(const v1::Status& status) {
  std::string text = fmt::format(
      "beatd {}, run {}\n"
      "events   {}\n"
      "device   {}, {} Hz, {} frames a block{}\n"
      "latency  {:.1f} ms{}, plus {:.1f} ms extra\n"
      "clock    {:+.1f} ppm, callbacks wake {:.3f} ms late, {} dropouts, {} starved blocks",
      status.version(), status.run_id(), status.events_endpoint(),
      words::printable(status.device_running() ? status.device() : status.wanted_device()),
      status.sample_rate(), status.block_frames(),
      !status.device_running() ? ", NOT RUNNING"
      : status.device() != status.wanted_device()
          ? ", IN PLACE OF " + words::printable(status.wanted_device())
          : "",
      to_ms(status.device_latency_ns()), status.latency_estimated() ? " (estimated)" : "",
      to_ms(status.extra_latency_ns()), status.rate_error_ppm(), to_ms(status.callback_jitter_ns()),
      status.dropouts(), status.starved_blocks());
  const auto whether = [](bool fact) { return fact ? "yes" : "no"; };
  text += fmt::format(
      "\nsystem   real-time audio: {}, real-time events: {}, locked memory: {}; events leave "
      "{:.3f} ms early",
      whether(status.realtime_audio()), whether(status.realtime_events()),
      whether(status.memory_locked()), to_ms(status.transit_ns()));
  for (const auto& player : status.players()) {
    text += fmt::format("\nplayer   {}: {}  gain {:.3g}", words::printable(player.name()),
                        describe(player.position()), player.gain());
    if (!player.state().empty() && player.state() != player.position().segment()) {
      text += "  state " + words::printable(player.state());
    }
  }
  for (const auto& silence : status.silences()) {
    text += fmt::format("\nSILENT   {}: {}", words::printable(silence.player()),
                        words::printable(silence.cause()));
  }
  return text;
}

std::string describe(const v1::Catalogue& catalogue) {
  std::string text;
  for (const std::string& state : catalogue.states()) {
    text += fmt::format("state    {}{}\n", words::printable(state),
                        state == catalogue.state() ? "  (now)" : "");
  }
  const auto list = [&](std::string_view kind, const v1::Catalogue::Segment& segment) {
    text += fmt::format("{}  {}{}\n", kind, words::printable(segment.name()),
                        segment.bpm() > 0 ? fmt::format("  {:.6g} BPM", segment.bpm()) : "");
    for (const std::string& layer : segment.layers()) {
      text += fmt::format("  layer  {}\n", words::printable(layer));
    }
    for (const auto& cue : segment.cues()) {
      text += fmt::format("  cue    {}  {}\n", words::format_clock(cue.seconds()),
                          words::printable(cue.name()));
    }
  };
  for (const auto& segment : catalogue.segments()) {
    list("segment", segment);
  }
  for (const auto& stinger : catalogue.stingers()) {
    list("stinger", stinger);
  }
  for (const auto& [name, value] : std::map<std::string, double>(catalogue.parameters().begin(),
                                                                 catalogue.parameters().end())) {
    text += fmt::format("param    {} = {:g}\n", words::printable(name), value);
  }
  return text.empty() ? "nothing is loaded" : std::string(words::trim(text));
}

std::string beat_lamps(const v1::Position& position) {
  constexpr int kMostLamps = 16;
  std::string lamps;
  for (int beat = 1; beat <= std::min(position.beats_per_bar(), kMostLamps); ++beat) {
    lamps += beat == position.beat_in_bar() ? "● " : "○ ";
  }
  return lamps;
}

}  // namespace beatd::wire
