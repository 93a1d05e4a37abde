#pragma once

#include <string>

#include "beatd/judge.hpp"
#include "beatd/v1/control.pb.h"

/// Between the core's values and protobuf's.
namespace beatd::wire {

inline std::int64_t to_ns(DaemonTime time) { return time.time_since_epoch().count(); }
inline DaemonTime daemon_time(std::int64_t ns) { return DaemonTime{Nanoseconds{ns}}; }

v1::Position to_proto(const Position& position);
/// Leaves sequence and sent_at_ns to the sender.
v1::Event to_proto(const Event& event, std::string topic);
v1::Judgement to_proto(const Judgement& judgement);
v1::Place to_proto(const Place& place);

/// Throws Error if the place is empty or not finite.
Place from_proto(const v1::Place& place);
/// Makes the messages of one subscription's events, and numbers those of each topic.
class EventWriter {
 public:
  /// `lead_text` is the lead as it is spelled in topics; empty for none.
  explicit EventWriter(std::string lead_text = {}) : lead_text_(std::move(lead_text)) {}

  /// Complete but for sent_at_ns. Empty for a revision with no lead, which has no topic.
  std::optional<v1::Event> write(const Event& event);

 private:
  std::string lead_text_;
  std::map<std::string, std::uint64_t> sequences_;
};

/// The same bytes every time. One line, in protobuf's own mapping, with the .proto's field names
/// and zero values shown.
std::string to_json(const google::protobuf::Message& message);

}  // namespace beatd::wire
