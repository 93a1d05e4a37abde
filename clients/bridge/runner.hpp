#pragma once

#include <thread>

#include "bridge/cueing.hpp"

namespace beatd::bridge {

/// Gives one output a client and a thread of its own, so that nothing it waits for delays another.
class Runner {
 public:
  using Factory = std::function<std::unique_ptr<Output>(Cueing& cueing)>;

  /// Throws Error.
  Runner(const std::string& endpoint, Nanoseconds offset, const Factory& make_output);

 private:
  void run(const std::stop_token& stop);
  void fall_silent();

  bool connected_ = false;
  Client client_;
  Cueing cueing_;
  std::unique_ptr<Output> output_;
  std::jthread thread_;
};

}  // namespace beatd::bridge
