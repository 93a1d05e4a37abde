#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace beatd {

/// What a player can be asked for, and the shape of what it is playing.
struct Overview {
  std::string error{};  ///< Empty if the daemon answered.
  std::string state{};
  std::vector<std::string> states{};
  std::vector<std::string> stingers{};
  std::map<std::string, double> parameters{};

  std::string segment{};
  double length_seconds = 0;  ///< 0 for a silent clock.
  double loop_start_seconds = 0;
  double loop_end_seconds = 0;  ///< 0 if it does not loop.

  std::uint64_t waveform_id = 0;      ///< 0 until the daemon has worked it out.
  std::vector<std::uint8_t> peaks{};  ///< 255 is full scale.
  double peaks_per_second = 0;
};

}  // namespace beatd
