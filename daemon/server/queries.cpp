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
void list_controls(const Repertoire& repertoire, Message& out) {
  for (const auto& [name, target] : repertoire.show->states) {
    out.add_states(name);
  }
  for (const auto& [name, parameter] : repertoire.show->parameters) {
    (*out.mutable_parameters())[name] =
        repertoire.parameters.contains(name) ? repertoire.parameters.at(name) : parameter.value;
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

}  // namespace

v1::Catalogue catalogue_of(const std::string& player, const Repertoires& repertoires) {
  const Repertoire& repertoire = named(repertoires, "player", player.empty() ? "main" : player);
  v1::Catalogue out;
  out.set_state(repertoire.state);
  if (!repertoire.show) {
    if (repertoire.segment) {
      list_segment(*repertoire.segment, *out.add_segments());
    }
    return out;
  }
  list_controls(repertoire, out);
  for (const auto& [name, segment] : repertoire.show->segments) {
    list_segment(*segment, *out.add_segments());
  }
  for (const auto& [name, stinger] : repertoire.show->stingers) {
    list_segment(*stinger.segment, *out.add_stingers());
  }

  return out;
}

v1::Overview answer(const v1::OverviewQuery& query, const Timeline& timeline,
                    const Repertoires& repertoires, Waveforms& waveforms, DaemonTime now) {
  const Player& player = player_named(*timeline.plan, query.player());
  const Repertoire& repertoire = named(repertoires, "player", player.name);
  v1::Overview out;
  out.set_state(repertoire.state);
  if (repertoire.show) {
    list_controls(repertoire, out);
    for (const auto& [name, stinger] : repertoire.show->stingers) {
      out.add_stingers(name);
    }
  }
  const Voice* voice = player.voice_at(timeline.clock.frame_at(now));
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
  v1::Judgement reply = wire::to_proto(*judgement);
  reply.mutable_target()->set_run_id(timeline.plan->run_id);
  return reply;
}

v1::ScorePage answer(const v1::ScoreQuery& query, const ScoreShelf& shelf) {
  constexpr std::size_t kPageBytes = 256'000;
  const std::string& bytes = shelf.bytes_of(query.hash());
  v1::ScorePage page;
  page.set_data(bytes.substr(std::min<std::size_t>(query.offset(), bytes.size()), kPageBytes));
  page.set_total_size(bytes.size());
  return page;
}

v1::Reply answer_query(const v1::Request& request, LiveState& state, Waveforms& waveforms) {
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
    *reply.mutable_snapshot()->mutable_plan() = state.shelf()->plan;
    *reply.mutable_snapshot()->mutable_clock() = wire::to_proto(present.timeline.clock);
    *reply.mutable_snapshot()->mutable_status() = state.status();
    reply.mutable_snapshot()->mutable_status()->set_device_running(present.device_running);
  } else if (request.has_catalogue()) {
    *reply.mutable_catalogue() = catalogue_of(request.catalogue(), state.repertoires());
  } else if (request.has_overview()) {
    *reply.mutable_overview() =
        answer(request.overview(), state.timeline(), state.repertoires(), waveforms, daemon_now());
  } else if (request.has_score()) {
    *reply.mutable_score() = answer(request.score(), *state.shelf());
  } else {
    throw Error("the request asks for nothing that this daemon knows");
  }
  return reply;
}

}  // namespace beatd
