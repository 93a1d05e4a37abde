#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "beatd/v1/saved.pb.h"

namespace beatd {

/// What is said to players while they wait for their saved music. A `stop` that has been accepted
/// must still hold when the files come back. [any thread]
class Meanwhile {
 public:
  void note(const v1::Command& accepted);
  void apply_to(v1::SavedPlayer& player) const;

 private:
  struct Wishes {
    bool silence = false;
    std::optional<double> gain;
  };

  void note_step(const v1::Command& step, const std::string& player);

  mutable std::mutex mutex_;
  std::map<std::string, Wishes> wishes_;
};

}  // namespace beatd
