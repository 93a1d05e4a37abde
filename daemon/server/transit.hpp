#pragma once

#include <atomic>
#include <thread>

#include "beatd/time.hpp"
#include "beatd/wire/sockets.hpp"

namespace beatd {

/// Measures how long an event takes to reach a subscriber on this machine, by being one.
class Transit {
 public:
  explicit Transit(const std::string& events_endpoint);
  ~Transit();
  Transit(const Transit&) = delete;
  Transit& operator=(const Transit&) = delete;

  /// [any thread]
  [[nodiscard]] Nanoseconds usual() const { return usual_; }

 private:
  void run(const std::stop_token& stop);

  zmq::context_t context_;  ///< Its own, as another program would have.
  zmq::socket_t socket_;
  std::atomic<Nanoseconds> usual_{std::chrono::microseconds{150}};
  std::jthread thread_;
};

}  // namespace beatd
