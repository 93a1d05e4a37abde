#include "server/queries.hpp"

#include <fmt/core.h>

#include "beatd/error.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/wire/text.hpp"
#include "beatd/wire/topics.hpp"

namespace beatd {
namespace {

DaemonTime time_in_reach(std::int64_t ns, DaemonTime now) {
  const DaemonTime time = ns == 0 ? now : wire::daemon_time(ns);
  if (time < now - kPlanReach || time > now + kPlanReach) {
    throw Error("that time is not within 20 s of now on the daemon's clock");
  }
  return time;
}

const Player& player_named(const Plan& plan, std::string_view name) {
  const Player* player = plan.find(name.empty() ? wire::kDefaultPlayer : name);
  if (player == nullptr) {
    throw Error(fmt::format("there is no player named '{}'", wire::printable(name)));
  }
  return *player;
}

}  // namespace

v1::PositionReply answer(const v1::PositionQuery& query, const Timeline& timeline, DaemonTime now) {
  const Player& player = player_named(*timeline.plan, query.player());
  const DaemonTime time = time_in_reach(query.at_ns(), now);
  const ExactFrame frame = timeline.clock.frame_at(time);
  v1::PositionReply reply;
  reply.set_player(player.name);
  *reply.mutable_position() = wire::to_proto(position_at(player, frame));
  reply.set_frame(frame.nearest().index);
  reply.set_heard_at_ns(wire::to_ns(time));
  return reply;
}

}  // namespace beatd
