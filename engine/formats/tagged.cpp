#include <fmt/core.h>

#include "formats/formats.hpp"
#include "formats/lines.hpp"

namespace beatd {

std::optional<double> tagged_tempo(std::string_view bpm, MapFile& map) {
  constexpr double kSlowest = 20;
  constexpr double kFastest = 400;
  const std::string text = with_decimal_point(words::lower(words::trim(bpm)));
  const auto number = words::to_number(text.substr(0, text.find("bpm")));
  if (number && *number >= kSlowest && *number <= kFastest) {
    return number;
  }
  if (number != 0) {  // Taggers write 0 for "not known".
    map.warn(
        fmt::format("its tempo of '{}' is not plausible, and was ignored", words::printable(bpm)));
  }
  return std::nullopt;
}

void take_tagged_loop(Region loop, MapFile& map) {
  if (loop.start >= SongTime::zero() && loop.end > loop.start) {
    map.loop = loop;
  } else {
    map.warn("its loop does not end after it starts, and was ignored");
  }
}

}  // namespace beatd
