#pragma once

#include <future>
#include <list>
#include <thread>

#include "beatd/segment.hpp"

namespace beatd {

struct Waveform {
  std::uint64_t id = 0;
  std::string peaks{};  ///< 255 is full scale.
  double per_second = 50;
};

/// The outlines of the segments last asked for, worked out one at a time in the background.
/// One thread at a time.
class Waveforms {
 public:
  /// Null until it is ready, and for a silent clock.
  const Waveform* find(const Segment& segment);

 private:
  struct Entry {
    std::string files;
    std::shared_future<Waveform> waveform;
    std::jthread worker;
  };
  std::list<Entry> entries_;  ///< The newest first. Only that one can be unfinished.
};

}  // namespace beatd
