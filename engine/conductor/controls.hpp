#pragma once

#include <algorithm>

#include "conductor/show.hpp"

namespace beatd {

/// What commands have set on a player, and what that comes to under its show.
struct Controls {
  double speed = 1;
  double parameter_speed = 1;                     ///< From the curves of all parameters.
  std::map<std::string, double> parameters{};     ///< Those that have been set.
  std::map<std::string, double> layers{};         ///< Likewise.
  std::map<std::string, PlayerTime> cooled_at{};  ///< By stinger.

  [[nodiscard]] double heard_speed() const {
    return std::clamp(speed * parameter_speed, kMinSpeed, kMaxSpeed);
  }
  [[nodiscard]] double value_of(const Show& show, const std::string& parameter) const;
  void update_parameter_speed(const Show& show);
  /// Glides each of a player's layers to what its own gain and the parameters come to.
  void apply_layers(const Show& show, Player& player, Frame frame, FrameCount length) const;
};

}  // namespace beatd
