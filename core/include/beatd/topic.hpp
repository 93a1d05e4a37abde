#pragma once

#include <string>
#include <string_view>

#include "beatd/grid.hpp"

namespace beatd {

/// Events that share a frame are sent in this order.
enum class EventKind { transport, cue_end, segment, bar, beat, grid, cue, feature };

std::string_view kind_name(EventKind kind);

/// A family of events, such as the topic `cue/main/attack/` names.
struct Selector {
  EventKind kind = EventKind::beat;
  Grid grid = Grid::beat();  ///< For beats, bars and grids.
  std::string player{};      ///< Empty for every player.
  std::string name{};        ///< Empty for every name. `attack` also matches `attack/axe`.

  static Selector all(EventKind kind) {
    return {.kind = kind, .grid = kind == EventKind::bar ? Grid::bar() : Grid::beat()};
  }
  [[nodiscard]] bool matches_name(std::string_view candidate) const {
    return is_in_family(candidate, name);
  }
  /// The start of its topics: `beat/`, `grid/16n/`.
  [[nodiscard]] std::string topic_start() const;
};

/// One for each kind but grids and features: between them, every musical event once.
std::vector<Selector> musical_selectors();

constexpr std::chrono::seconds kMaxLead{10};
constexpr double kMaxLeadBeats = 64;

struct Beats {
  double count = 0;
};

/// How long before an event is heard it is announced; negative for after.
struct Lead {
  Nanoseconds time{};  ///< Real time, at any speed.
  double beats = 0;    ///< Cut short where it would come to more than kMaxLead.

  Lead() = default;
  /// These throw if the lead is out of range.
  Lead(Beats lead);
  Lead(Seconds lead);
  template <class Rep, class Period>
  Lead(std::chrono::duration<Rep, Period> lead) : Lead(Seconds{to_seconds(lead)}) {}
};

}  // namespace beatd
