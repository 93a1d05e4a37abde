#include "beatd/topic.hpp"

#include <array>

#include "beatd/error.hpp"

namespace beatd {

std::string_view kind_name(EventKind kind) {
  constexpr std::array<std::string_view, 8> kNames{"transport", "cue_end", "segment", "bar",
                                                   "beat",      "grid",    "cue",     "feature"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string Selector::topic_start() const {
  return std::string(kind_name(kind)) + '/' + (kind == EventKind::grid ? grid.name + '/' : "");
}

std::vector<Selector> musical_selectors() {
  using enum EventKind;
  return {Selector::all(transport), Selector::all(cue_end), Selector::all(segment),
          Selector::all(bar),       Selector::all(beat),    Selector::all(cue)};
}

Lead::Lead(Beats lead) : beats(lead.count) {
  if (!std::isfinite(beats) || std::abs(beats) > kMaxLeadBeats) {
    throw Error("a lead must be within 64 beats either way");
  }
}

Lead::Lead(Seconds lead) {
  if (!std::isfinite(lead.count()) || std::chrono::abs(lead) > kMaxLead) {
    throw Error("a lead must be within 10 s either way");
  }
  time = nanoseconds(lead.count());
}

}  // namespace beatd
