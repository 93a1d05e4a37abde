#pragma once

#include <functional>
#include <span>

#include "beatd/dispatcher.hpp"

namespace beatd {

/// An input this close to its target, early or late, earns the name.
struct Window {
  std::string name;
  Nanoseconds within{};
};

using Windows = std::vector<Window>;

/// `perfect` within 30 ms, `good` within 90 ms.
Windows default_windows();
/// Throws Error unless each has a name and is from 0 to 5 s wide.
void check_windows(const Windows& windows);

struct Judgement {
  Event target;
  Nanoseconds error{};  ///< Real time. Negative is early, positive is late.
  std::string window;   ///< The narrowest that holds the error, or `miss`.
  bool hit = false;

  [[nodiscard]] double error_ms() const { return to_seconds(error) * 1000; }
};

/// Judges an input against the nearest selected event, as that was or will be heard.
/// Events whose id `taken` accepts are passed over. Empty if none is within 10 s.
std::optional<Judgement> judge(const Timeline& timeline, const Selector& selector, DaemonTime input,
                               const Windows& windows,
                               const std::function<bool(const std::string&)>& taken = {});

struct Calibration {
  Nanoseconds offset{};  ///< How late the taps were: add it to the input offset.
  Nanoseconds spread{};  ///< The standard deviation of the taps that were used.
  std::size_t taps_used = 0;
};

/// Turns the errors of taps along with the music into an offset, leaving out stray taps.
/// Throws Error if they are too few or too uneven to trust.
Calibration calibrate(std::span<const Nanoseconds> errors);

}  // namespace beatd
