#pragma once

#include <string>

#include "beatd/clock_map.hpp"
#include "beatd/position.hpp"
#include "beatd/schedule.hpp"

namespace beatd {

/// What became of an event that was already announced.
enum class Revision { none, retimed, held, cancelled };

/// Something in the music, and when it is heard.
struct Event {
  EventKind kind = EventKind::beat;
  std::string topic;  ///< Without any lead: `cue/main/sword/`.
  std::string player;
  std::string name;
  Payload payload;
  std::string id;  ///< The same in every message about this event.
  std::int64_t index = 0;
  double duration_seconds = 0;  ///< Of a span cue, in song time.
  std::vector<float> values;    ///< Of a feature. Its label, if it has one, is in the payload.

  Frame frame;
  DaemonTime heard_at;
  /// It became known with less than its lead left, or it is a span entered after its start.
  bool late = false;
  Revision revision = Revision::none;
  Position position;

  // Only the client library fills these in.
  ClientTime local_time;     ///< When it is heard, on the client's clock, with the audio offset.
  bool unconfirmed = false;  ///< The daemon has gone quiet; this comes from its last plan.
};

/// Fills in everything about an event that is not held.
Event describe(const Plan& plan, const ClockMap& clock, const Selector& selector,
               const Scheduled& scheduled);

/// The starts of the selected span cues that are under way at a frame.
std::vector<Event> active_spans(const Plan& plan, const ClockMap& clock, const Selector& selector,
                                ExactFrame frame);

}  // namespace beatd
