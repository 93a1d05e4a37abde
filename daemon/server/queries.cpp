#include "server/queries.hpp"

#include <fmt/core.h>

#include <set>

#include "beatd/error.hpp"
#include "beatd/judge.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "beatd/words/topics.hpp"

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
  const Player* player = plan.find(name.empty() ? words::kDefaultPlayer : name);
  if (player == nullptr) {
    throw Error(fmt::format("there is no player named '{}'", words::printable(name)));
  }
  return *player;
}

template <class Message>
void list_controls(const PlayerModel& player, Message& out) {
  for (const auto& [name, target] : player.show().states) {
    out.add_states(name);
  }
  for (const auto& [name, parameter] : player.show().parameters) {
    (*out.mutable_parameters())[name] = player.controls.value_of(player.show(), name);
  }
}

void list_segment(const Segment& segment, v1::Catalogue::Segment& out) {
  out.set_name(segment.name.text());
  out.set_bpm(segment.score->tempo ? segment.score->tempo->bpm_at({}) : 0);
  for (const Stem& stem : segment.stems) {
    if (!stem.name.empty()) {
      out.add_layers(stem.name);
    }
  }
  for (const Cue& cue : segment.score->cues.all()) {
    auto& entry = *out.add_cues();
    entry.set_name(cue.name);
    entry.set_seconds(to_seconds(cue.time));
    entry.set_duration_seconds(to_seconds(cue.duration));
    entry.mutable_payload()->insert(cue.payload.begin(), cue.payload.end());
  }
}

v1::Overview answer(const v1::OverviewQuery& query, const LiveState::Music& music, ExactFrame heard,
                    Waveforms& waveforms) {
  const Player& player = player_named(*music.plan, query.player());
  v1::Overview out;
  out.set_state(music.state_at(player, heard.ceil()));
  if (const PlayerModel* model = music.conductor->players().find(player.name);
      model != nullptr && !model->library.empty()) {
    list_controls(*model, out);
    for (const auto& [name, stinger] : model->show().stingers) {
      out.add_stingers(name);
    }
  }
  const Voice* voice = player.voice_at(heard);
  if (voice == nullptr) {
    return out;
  }
  const Segment& segment = *voice->segment;
  out.set_segment(segment.name.text());
  out.set_length_seconds(segment.length < kForever ? to_seconds(segment.length) : 0);
  if (const auto& loop = voice->sound.loop; loop && loop->end < kForever) {
    out.set_loop_start_seconds(to_seconds(loop->start));
    out.set_loop_end_seconds(to_seconds(loop->end));
  }
  if (const auto waveform = query.no_waveform() ? nullptr : waveforms.find(segment)) {
    out.set_waveform_id(waveform->id);
    out.set_peaks_per_second(waveform->per_second);
    if (waveform->id != query.known_waveform()) {
      out.set_peaks(waveform->peaks);
    }
  }
  return out;
}

}  // namespace

v1::Catalogue catalogue_of(const PlayerModel& player) {
  v1::Catalogue out;
  if (player.library.empty()) {
    return out;
  }
  out.set_state(player.sequence.state);
  list_controls(player, out);
  for (const auto& [id, as_read] : player.show().segments) {
    list_segment(*player.library.segment(id), *out.add_segments());
  }
  for (const auto& [name, stinger] : player.show().stingers) {
    list_segment(*stinger.segment, *out.add_stingers());
  }
  return out;
}

v1::Pending pending_of(const std::string& player, const Conductor& conductor,
                       const ClockMap& clock) {
  if (!player.empty()) {
    static_cast<void>(conductor.players().at(player));
  }
  v1::Pending out;
  for (const auto& [id, order, frame, drop_cause] : conductor.pending()) {
    if (player.empty() || order->addresses(player)) {
      v1::Pending::Entry& entry = *out.add_commands();
      entry.set_id(id);
      for (const std::string& name : order->players()) {
        entry.add_players(name);
      }
      entry.set_command(order->summary);
      entry.set_held(!frame && drop_cause.empty());
      entry.set_drop_cause(drop_cause);
      entry.set_frame(frame.value_or(Frame{}).index);
      entry.set_heard_at_ns(frame ? wire::to_ns(clock.time_of(*frame)) : 0);
    }
  }
  return out;
}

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

v1::Judgement answer(const v1::JudgeQuery& query, const Timeline& timeline, DaemonTime now) {
  const std::string topic = query.topic().empty() ? "beat/main/" : query.topic();
  const Selector selector = words::parse_selector(topic);
  player_named(*timeline.plan, selector.player);
  Windows windows = query.windows().empty() ? default_windows() : Windows{};
  for (const auto& window : query.windows()) {
    const bool sane = window.within_ms() > 0 && window.within_ms() < 1e6;
    windows.push_back({window.name(), nanoseconds(sane ? window.within_ms() / 1000 : 0)});
  }
  check_windows(windows);
  const std::set hit(query.already_hit().begin(), query.already_hit().end());
  const auto judgement = judge(timeline, selector, time_in_reach(query.at_ns(), now), windows,
                               [&](const std::string& id) { return hit.contains(id); });
  if (!judgement) {
    throw Error(fmt::format("'{}' has no event within 10 s of that time", words::printable(topic)));
  }
  return wire::to_proto(*judgement);
}

v1::Reply answer_query(const v1::Request& request, const LiveState& state, QueryCaches& caches) {
  v1::Reply reply;
  if (request.has_position()) {
    *reply.mutable_position() = answer(request.position(), state.timeline(), daemon_now());
  } else if (request.has_status()) {
    *reply.mutable_status() = state.status();
  } else if (request.has_time()) {
    reply.set_time_ns(wire::to_ns(daemon_now()));
  } else if (request.has_judge()) {
    *reply.mutable_judgement() = answer(request.judge(), state.timeline(), daemon_now());
  } else if (request.has_snapshot()) {
    const LiveState::Present present = state.present();
    *reply.mutable_snapshot()->mutable_plan() = state.music().encoded->message();
    *reply.mutable_snapshot()->mutable_clock() = wire::to_proto(present.timeline.clock);
    *reply.mutable_snapshot()->mutable_status() = state.status();
    reply.mutable_snapshot()->mutable_status()->set_device_running(present.device_running);
  } else if (request.has_catalogue()) {
    const std::string name(request.catalogue().empty() ? words::kDefaultPlayer
                                                       : request.catalogue());
    *reply.mutable_catalogue() = catalogue_of(state.conductor().players().at(name));
  } else if (request.has_pending()) {
    *reply.mutable_pending() =
        pending_of(request.pending(), state.conductor(), state.timeline().clock);
  } else if (request.has_overview()) {
    *reply.mutable_overview() =
        answer(request.overview(), state.music(), state.timeline().clock.frame_at(daemon_now()),
               caches.waveforms);
  } else if (request.has_score()) {
    *reply.mutable_score() = caches.parts.answer(request.score(), *state.music().encoded);
  } else {
    throw Error("the request asks for nothing that this daemon knows");
  }
  return reply;
}

}  // namespace beatd
