#pragma once

#include <algorithm>

#include "conductor/actions.hpp"

namespace beatd {

struct Step {
  Action action;
  std::string player = "main";
};

/// Ids outlast a restart, so that `cancel` never withdraws the wrong command.
struct OldIds {
  OrderId first_free = 0;
  OrderId own = 0;  ///< Of a command that is said again.
};

/// A command as it came, so that it can be said again after a restart. Only the runtime looks
/// inside.
struct OriginalCommand;

/// A command as the conductor takes it: steps that land on one frame, or not at all.
struct Order {
  std::vector<Step> steps;
  /// The grid or cues to wait for. Its player is always named.
  std::optional<Selector> boundary{};
  Nanoseconds delay{};
  Frame not_before{};
  /// A waiting order to withdraw, in place of steps.
  std::optional<OrderId> cancels{};
  bool timed_by_user = false;  ///< The show's own boundaries do not apply.
  /// In the time of timekeeper(). It leaves room for notice and for a lead-in.
  PlayerTime not_before_time{};
  std::string summary{};  ///< For people, as in `state combat`.
  std::shared_ptr<const OriginalCommand> original{};
  OldIds old_ids{};

  /// The player whose music says when it lands.
  [[nodiscard]] const std::string& timekeeper() const {
    return boundary ? boundary->player : steps.at(0).player;
  }
  [[nodiscard]] bool waits_for_music() const { return boundary || not_before_time > PlayerTime{}; }

  /// Whether the policy of some step passes a test.
  template <class Test>
  [[nodiscard]] bool any_step(Test test) const {
    return std::ranges::any_of(steps,
                               [&](const Step& step) { return test(policy_of(step.action)); });
  }
  /// The same, of the steps for one player.
  template <class Test>
  [[nodiscard]] bool any_step(const std::string& player, Test test) const {
    return std::ranges::any_of(steps, [&](const Step& step) {
      return step.player == player && test(policy_of(step.action));
    });
  }

  [[nodiscard]] bool loads(const std::string& player) const {
    return any_step(
        player, [](const Policy& policy) { return policy.makes == Policy::Makes::empty_player; });
  }
  /// Whether some step is for that player.
  [[nodiscard]] bool addresses(const std::string& player) const {
    return std::ranges::count(steps, player, &Step::player) > 0;
  }
  /// Each once.
  [[nodiscard]] std::vector<std::string> players() const {
    std::vector<std::string> names;
    for (const Step& step : steps) {
      if (std::ranges::count(names, step.player) == 0) {
        names.push_back(step.player);
      }
    }
    return names;
  }
};

struct Receipt {
  OrderId id = 0;
  std::optional<Frame> frame;  ///< Empty while a pause holds its boundary.
  std::vector<std::string> warnings{};
};

}  // namespace beatd
