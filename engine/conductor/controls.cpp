#include "conductor/controls.hpp"

namespace beatd {

double Controls::value_of(const Show& show, const std::string& parameter) const {
  const auto set = parameters.find(parameter);
  return set != parameters.end() ? set->second : show.parameters.at(parameter).value;
}

void Controls::update_parameter_speed(const Show& show) {
  parameter_speed = 1;
  for (const auto& [name, parameter] : show.parameters) {
    parameter_speed *= parameter.speed ? parameter.speed->at(value_of(show, name)) : 1;
  }
}

void Controls::apply_layers(const Show& show, Player& player, Frame frame,
                            FrameCount length) const {
  for (const auto& [layer, first_gain] : show.layers) {
    const auto set = layers.find(layer);
    double gain = set != layers.end() ? set->second : first_gain;
    for (const auto& [name, parameter] : show.parameters) {
      if (const auto curve = parameter.layers.find(layer); curve != parameter.layers.end()) {
        gain *= curve->second.at(value_of(show, name));
      }
    }
    const auto level = static_cast<float>(gain);
    if (level != (player.layers.contains(layer) ? player.layers.at(layer).target() : 1)) {
      player.layers[layer].glide(frame, level, length);
    }
  }
}

}  // namespace beatd
