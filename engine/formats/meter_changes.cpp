#include "formats/meter_changes.hpp"

#include <fmt/core.h>

namespace beatd {

MeterMap meters_from_changes(std::vector<MeterChange> changes, MapFile& map) {
  std::ranges::stable_sort(changes, {}, &MeterChange::quarter);
  const auto count = [](double number) {
    return number >= 1 && number < 1000 && number == std::floor(number) ? static_cast<int>(number)
                                                                        : 0;
  };
  MeterMap meters;
  for (const MeterChange& change : changes) {
    try {
      const Meter meter(count(change.notes), count(change.note_value));
      const Quarters at{std::clamp(change.quarter, 0.0, 1e9)};
      const BeatPlace place = meters.place_at(at);
      if (place.meter->name() != meter.name() || place.beat_in_bar != 1 || place.phase != 0) {
        meters.change(at, meter);
      }
    } catch (const Error& error) {
      map.warn(fmt::format("the meter {}/{} was ignored: {}", change.notes, change.note_value,
                           error.what()),
               change.line);
    }
  }
  return meters;
}

}  // namespace beatd
