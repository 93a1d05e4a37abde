#include "bridge/osc.hpp"

#include <lo/lo.h>
#include <spdlog/spdlog.h>

namespace beatd::bridge {
namespace {

Value argument_value(const OscArgument& argument, const Event& event) {
  if (const auto* value = std::get_if<Value>(&argument)) {
    const auto* pattern = std::get_if<std::string>(value);
    return pattern != nullptr ? fill_value(*pattern, event) : *value;
  }
  const auto& scaled = std::get<ScaledField>(argument);
  double number = number_of(field_of(event, scaled.field));
  if (const auto& from = scaled.from) {
    const double part = std::clamp((number - (*from)[0]) / ((*from)[1] - (*from)[0]), 0.0, 1.0);
    number = std::lerp(scaled.to[0], scaled.to[1], part);
  }
  number = std::clamp(number, -2e9, 2e9);
  return scaled.whole ? Value{static_cast<std::int32_t>(std::lround(number))}
                      : Value{static_cast<float>(number)};
}

OscMessage osc_message(const OscRoute& route, const std::vector<OscArgument>& arguments,
                       const Event& event) {
  OscMessage message{fill_address(route.address, event), {}};
  for (const OscArgument& argument : arguments) {
    if (const auto* value = std::get_if<Value>(&argument);
        value != nullptr && *value == Value{"{values}"}) {
      message.arguments.insert(message.arguments.end(), event.values.begin(), event.values.end());
    } else {
      message.arguments.push_back(argument_value(argument, event));
    }
  }
  return message;
}

}  // namespace

OscSender osc_socket(const HostPort& to) {
  const std::shared_ptr<std::remove_pointer_t<lo_address>> address(
      lo_address_new(to.host.c_str(), std::to_string(to.port).c_str()), lo_address_free);
  const auto failing = std::make_shared<bool>(false);
  return [address, failing, name = to.text()](const OscMessage& message) {
    const std::unique_ptr<std::remove_pointer_t<lo_message>, void (*)(lo_message)> packet(
        lo_message_new(), lo_message_free);
    for (const Value& value : message.arguments) {
      if (const auto* text = std::get_if<std::string>(&value)) {
        lo_message_add_string(packet.get(), text->c_str());
      } else if (const auto* real = std::get_if<float>(&value)) {
        lo_message_add_float(packet.get(), *real);
      } else {
        lo_message_add_int32(packet.get(), std::get<std::int32_t>(value));
      }
    }
    const bool failed = lo_send_message(address.get(), message.address.c_str(), packet.get()) < 0;
    if (!std::exchange(*failing, failed) && failed) {
      spdlog::warn("cannot send OSC to {}: {}", name, lo_address_errstr(address.get()));
    }
  };
}

std::unique_ptr<Output> osc_output(const OscSettings& settings, Cueing& cueing,
                                   const OscSender& send) {
  // A receiver that has only just started still learns the tempo.
  static constexpr std::chrono::seconds kRepeat{4};
  for (const OscRoute& route : settings.routes) {
    cueing.on_button(
        route.topic_for(settings), route.hold,
        [=, last = OscMessage{},
         last_at = ClientTime{}](const Event& event) mutable -> std::optional<Cueing::Button> {
          const OscMessage press = osc_message(route, route.arguments, event);
          if (route.on_change && press == last && event.local_time - last_at < kRepeat) {
            return std::nullopt;
          }
          last = press;
          last_at = event.local_time;
          Cueing::Button button{press.address, [send, press] { send(press); }};
          if (route.release) {
            const OscMessage release = osc_message(route, *route.release, event);
            for (const Value& value : release.arguments) {
              button.key += ' ' + text_of(value);
            }
            button.release = [send, release] { send(release); };
          }
          return button;
        });
  }
  return std::make_unique<Output>();
}

}  // namespace beatd::bridge
