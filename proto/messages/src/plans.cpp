#include "beatd/wire/plans.hpp"

#include <map>

#include "beatd/error.hpp"
#include "beatd/wire/convert.hpp"

namespace beatd::wire {
namespace {

void require(bool holds) {
  if (!holds) {
    throw Error("the daemon sent a plan that makes no sense");
  }
}

/// A count of frames, beats or seconds that is small enough to reckon with. It covers years.
template <class Number>
Number sane(Number count, double limit = 1e14) {
  require(std::abs(static_cast<double>(count)) < limit);
  return count;
}

std::int64_t ticks(PlayerTime time) { return time.time_since_epoch().count(); }

SongTime from_ticks(std::int64_t count) {
  require(count >= -kForever.count() / 8 && count <= kForever.count());
  return SongTime{count};
}

void write_voice(const Voice& voice, v1::Plan::Voice& out) {
  out.set_serial(voice.serials.voice);
  out.set_exit_serial(voice.serials.exit);
  out.set_end_serial(voice.serials.end);
  for (const auto& [from, serial] : voice.serials.stretches) {
    auto& stretch = *out.add_stretches();
    stretch.set_from_ticks(from.count());
    stretch.set_serial(serial);
  }
  for (const auto& [id, cue] : voice.serials.cues) {
    (*out.mutable_cue_serials())[id] = cue.serial;
  }
  out.set_start_ticks(ticks(voice.start));
  out.set_end_ticks(ticks(voice.end));
  out.set_from_ticks(voice.from.count());
  out.set_events_to_ticks(voice.events_to.count());
  out.set_opening(static_cast<v1::Plan::Voice::Opening>(voice.opening));
  out.set_closing(static_cast<v1::Plan::Voice::Closing>(voice.closing));
  out.set_placed_at_frame(voice.placed_at.index);
  out.set_cut_at_frame(voice.cut_at.index);
  out.set_loop_index(voice.loop_index);
  out.set_played_before_ticks(voice.played_before.count());
  out.set_beats_before(voice.beats_before);
  out.set_events_from_ticks(voice.events_from.count());
  out.set_role(static_cast<v1::Plan::Voice::Role>(voice.role));
}

Serials read_serials(const v1::Plan::Voice& in) {
  Serials serials{in.serial(), in.exit_serial(), in.end_serial()};
  for (const auto& stretch : in.stretches()) {
    serials.stretches.push_back({from_ticks(stretch.from_ticks()), stretch.serial()});
  }
  for (const auto& [id, serial] : in.cue_serials()) {
    serials.cues[id] = {serial};
  }
  return serials;
}

Feature read_feature(const v1::Score::Feature& in) {
  const auto kind = feature_kind(in.name());
  require(kind && in.width() > 0 && in.per_second() <= 1000 &&
          std::ranges::all_of(in.values(), [](float value) { return std::abs(value) < 1e9F; }));
  Feature feature{*kind, in.width(), in.per_second(), {in.values().begin(), in.values().end()}};
  std::ranges::transform(in.time_ticks(), std::back_inserter(feature.times), from_ticks);
  require(in.per_second() >= 1 || (in.per_second() == 0 && feature.times.size() == feature.rows()));
  return feature;
}

/// Time that leapt or ran away would put any number of beats into one moment.
Transport read_transport(const v1::Plan::Player& in, SampleRate rate) {
  const auto is_speed = [](double speed) { return speed > kMinSpeed / 2 && speed < kMaxSpeed * 2; };
  std::vector<Motion> motions;
  for (const auto& each : in.motions()) {
    require(is_speed(each.speed()));
    const Motion motion{Frame{sane(each.first_frame())}, PlayerTime{from_ticks(each.time_ticks())},
                        each.speed(), each.acceleration(), each.paused()};
    require(motions.empty() ||
            (motions.back().first <= motion.first &&
             is_speed(motions.back().speed_at(motion.first)) &&
             std::abs(to_seconds(motions.back().time_at(motion.first, rate).time_since_epoch()) -
                      to_seconds(motion.time.time_since_epoch())) < 1));
    motions.push_back(motion);
  }
  require(!motions.empty() && motions.back().acceleration == 0);
  return Transport{rate, std::move(motions)};
}

Player read_player(const v1::Plan::Player& in, SampleRate rate,
                   const std::vector<std::shared_ptr<const Segment>>& segments,
                   const PlanParts& parts) {
  Player player{.name = in.name(), .transport = read_transport(in, rate), .removed = in.removed()};
  for (const auto& voice : in.voices()) {
    require(voice.segment() < segments.size() && voice.start_ticks() <= voice.end_ticks());
    require(voice.role() != v1::Plan::Voice::GRID ||
            from_ticks(voice.events_from_ticks()) >= from_ticks(voice.from_ticks()) - kSeamGrace);
    (voice.role() == v1::Plan::Voice::GRID ? player.voices : player.overlays)
        .push_back({.segment = segments[voice.segment()],
                    .serials = read_serials(voice),
                    .start = PlayerTime{from_ticks(voice.start_ticks())},
                    .end = PlayerTime{from_ticks(voice.end_ticks())},
                    .from = from_ticks(voice.from_ticks()),
                    .events_from = from_ticks(voice.events_from_ticks()),
                    .events_to = from_ticks(voice.events_to_ticks()),
                    .role = static_cast<Voice::Role>(voice.role()),
                    .opening = static_cast<Voice::Opening>(voice.opening()),
                    .closing = static_cast<Voice::Closing>(voice.closing()),
                    .placed_at = {sane(voice.placed_at_frame())},
                    .cut_at = {voice.cut_at_frame()},
                    .loop_index = voice.loop_index(),
                    .played_before = from_ticks(voice.played_before_ticks()),
                    .beats_before = sane(voice.beats_before()),
                    .spliced_cues = voice.has_spliced_cues_hash()
                                        ? std::optional(parts.cues(voice.spliced_cues_hash()))
                                        : std::nullopt});
  }
  for (const auto& event : in.transport_events()) {
    player.transport_events.push_back({.name = event.name(),
                                       .frame = {sane(event.frame())},
                                       .payload = {event.payload().begin(), event.payload().end()},
                                       .serial = event.serial()});
  }
  return player;
}

}  // namespace

std::string encode_score(const Score& score) {
  v1::Score out;
  for (const auto& section : score.tempo ? score.tempo->sections() : std::vector<TempoSection>{}) {
    auto& tempo = *out.add_tempo();
    tempo.set_quarter(section.quarter.count);
    tempo.set_seconds(section.seconds);
    tempo.set_bpm(section.bpm);
    tempo.set_slope(section.slope);
  }
  for (const MeterSection& section : score.meters.sections()) {
    auto& meter = *out.add_meters();
    meter.set_quarter(section.quarter.count);
    meter.mutable_groups()->Add(section.meter.groups().begin(), section.meter.groups().end());
    meter.set_note_value(section.meter.note_value());
  }
  for (const auto& [name, feature] : score.features) {
    auto& entry = *out.add_features();
    entry.set_name(name);
    entry.set_width(static_cast<std::uint32_t>(feature->width));
    entry.set_per_second(feature->per_second);
    entry.mutable_values()->Add(feature->values.begin(), feature->values.end());
    for (const SongTime time : feature->times) {
      entry.add_time_ticks(time.count());
    }
  }
  // Messages that follow each other are read as one, so a million cues need not be built at once.
  std::string bytes = out.SerializeAsString();
  for (const Cue& cue : score.cues.all()) {
    out.Clear();
    auto& entry = *out.add_cues();
    entry.set_name(cue.name);
    entry.set_time_ticks(cue.time.count());
    entry.set_duration_ticks(cue.duration.count());
    for (const auto& [key, value] : cue.payload) {
      auto& pair = *entry.add_payload();
      pair.set_key(key);
      pair.set_value(value);
    }
    entry.set_id(cue.id);
    out.AppendToString(&bytes);
  }
  return bytes;
}

Score decode_score(const std::string& bytes) {
  v1::Score in;
  require(in.ParseFromString(bytes));
  Score score;
  std::vector<TempoSection> sections;
  for (const auto& tempo : in.tempo()) {
    sections.push_back(
        {{sane(tempo.quarter())}, sane(tempo.seconds()), tempo.bpm(), tempo.slope()});
  }
  if (!sections.empty()) {
    score.tempo = TempoMap{std::move(sections)};
  }
  for (const auto& meter : in.meters()) {
    score.meters.change(
        {sane(meter.quarter(), 1e12)},
        Meter{std::vector(meter.groups().begin(), meter.groups().end()), meter.note_value()});
  }
  std::vector<Cue> cues;
  for (const auto& cue : in.cues()) {
    Payload payload;
    for (const auto& pair : cue.payload()) {
      payload.emplace_hint(payload.end(), pair.key(), pair.value());
    }
    cues.push_back({cue.name(), SongTime{cue.time_ticks()}, from_ticks(cue.duration_ticks()),
                    std::move(payload), cue.id()});
  }
  for (const auto& feature : in.features()) {
    score.features[feature.name()] = std::make_shared<const Feature>(read_feature(feature));
  }
  score.cues = CueList{std::move(cues)};
  return score;
}

std::string encode_part(const ScorePart& part) {
  if (const auto* cues = std::get_if<CueList>(&part)) {
    v1::CueIndex index;
    for (const auto& block : cues->blocks()) {
      index.add_blocks(block->hash());
    }
    return index.SerializeAsString();
  }
  const auto* score = std::get_if<std::shared_ptr<const Score>>(&part);
  return encode_score(score != nullptr ? Score{(*score)->tempo, (*score)->meters, {}}
                                       : Score{std::nullopt, {}, {}, std::get<Features>(part)});
}

v1::Plan to_proto(const Plan& plan, const std::function<void(Hash, ScorePart)>& named) {
  const auto name = [&](Hash hash, ScorePart part) {
    named(hash, std::move(part));
    return hash;
  };
  const auto name_cues = [&](const CueList& cues) {
    return cues.all().empty() ? 0 : name(cues.hash(), cues);
  };
  v1::Plan out;
  out.set_run_id(plan.run_id);
  out.set_version(plan.version);
  out.set_sample_rate(plan.rate.hertz);
  out.set_horizon_frame(plan.horizon.index);
  out.set_made_at_frame(plan.made_at.index);
  std::map<const Segment*, std::uint32_t> segments;
  for (const Player& player : plan.players) {
    auto& entry = *out.add_players();
    entry.set_name(player.name);
    entry.set_removed(player.removed);
    for (const Motion& motion : player.transport.motions()) {
      auto& stated = *entry.add_motions();
      stated.set_first_frame(motion.first.index);
      stated.set_time_ticks(ticks(motion.time));
      stated.set_speed(motion.speed);
      stated.set_acceleration(motion.acceleration);
      stated.set_paused(motion.paused);
    }
    const auto add_voice = [&](const Voice& voice) {
      if (voice.role == Voice::Role::fade) {
        return;
      }
      const auto [known, added] = segments.emplace(voice.segment.get(), out.segments_size());
      if (added) {
        auto& segment = *out.add_segments();
        segment.set_name(voice.segment->name.text());
        const Score& score = *voice.segment->score;
        segment.set_grid_hash(name(score.grid_hash(), voice.segment->score));
        segment.set_cues_hash(name_cues(score.cues));
        for (const auto& feature : score.features) {
          segment.add_feature_hashes(
              name(hash_of(feature.first) ^ feature.second->hash, Features{feature}));
        }
        segment.set_entry_ticks(voice.segment->entry.count());
      }
      auto& pass = *entry.add_voices();
      pass.set_segment(known->second);
      write_voice(voice, pass);
      if (voice.spliced_cues) {
        pass.set_spliced_cues_hash(name_cues(*voice.spliced_cues));
      }
    };
    std::ranges::for_each(player.voices, add_voice);
    std::ranges::for_each(player.overlays, add_voice);
    for (const TransportEvent& event : player.transport_events) {
      auto& stated = *entry.add_transport_events();
      stated.set_name(event.name);
      stated.set_frame(event.frame.index);
      stated.set_serial(event.serial);
      stated.mutable_payload()->insert(event.payload.begin(), event.payload.end());
    }
  }
  return out;
}

Plan from_proto(const v1::Plan& plan, const PlanParts& parts) {
  require(plan.sample_rate() >= 1000);
  std::vector<std::shared_ptr<const Segment>> segments;
  for (const auto& segment : plan.segments()) {
    segments.push_back(
        std::make_shared<const Segment>(Segment{.name = segment.name(),
                                                .score = parts.score(segment),
                                                .entry = from_ticks(segment.entry_ticks())}));
  }
  Plan out{.run_id = plan.run_id(),
           .version = plan.version(),
           .rate = {plan.sample_rate()},
           .horizon = {plan.horizon_frame()},
           .made_at = {sane(plan.made_at_frame())},
           .players = {}};
  for (const auto& player : plan.players()) {
    out.players.push_back(read_player(player, out.rate, segments, parts));
  }
  return out;
}

v1::Clock to_proto(const ClockMap& clock) {
  v1::Clock out;
  for (const ClockLine& line : clock.lines) {
    auto& entry = *out.add_lines();
    entry.set_first_frame(line.first.index);
    entry.set_heard_at_ns(to_ns(line.heard_at));
    entry.set_ns_per_frame(line.ns_per_frame);
  }
  out.set_jumps(clock.jumps);
  return out;
}

ClockMap from_proto(const v1::Clock& clock) {
  ClockMap out{.lines = {}, .jumps = clock.jumps()};
  for (const auto& line : clock.lines()) {
    require(line.ns_per_frame() > 1e3 && line.ns_per_frame() < 1e6);
    out.lines.push_back(
        {{sane(line.first_frame())}, daemon_time(line.heard_at_ns()), line.ns_per_frame()});
  }
  require(!out.lines.empty());
  return out;
}

}  // namespace beatd::wire
