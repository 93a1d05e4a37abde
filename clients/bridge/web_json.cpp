#include "bridge/web_json.hpp"

#include <algorithm>

#include "beatd/words/text.hpp"

namespace beatd::bridge {

double to_ms(ClientTime time) { return to_seconds(time.time_since_epoch()) * 1000; }

ClientTime from_ms(const Json& milliseconds) {
  if (!milliseconds.is_number() || std::abs(milliseconds.get<double>()) > 1e12) {
    throw Error("a time is a number of milliseconds on the bridge's clock");
  }
  return ClientTime{nanoseconds(milliseconds.get<double>() / 1000)};
}

Json json_of(const Position& position) {
  constexpr std::array kStates{"stopped", "playing", "paused"};
  return {{"state", kStates.at(static_cast<std::size_t>(position.state))},
          {"segment", position.segment},
          {"seconds", position.seconds},
          {"beat_index", position.beat_index},
          {"bar", position.bar},
          {"beat_in_bar", position.beat_in_bar},
          {"beats_per_bar", position.beats_per_bar},
          {"beat_phase", position.beat_phase},
          {"elapsed_seconds", position.elapsed_seconds},
          {"elapsed_beats", position.elapsed_beats},
          {"loop_index", position.loop_index},
          {"bpm", position.bpm},
          {"heard_bpm", position.heard_bpm},
          {"meter", position.meter},
          {"speed", position.speed}};
}

Json json_of(const Event& event) {
  constexpr std::array kRevisions{"none", "retimed", "held", "cancelled"};
  return {{"kind", kind_name(event.kind)},
          {"topic", event.topic},
          {"player", event.player},
          {"name", event.name},
          {"payload", event.payload},
          {"values", event.values},
          {"id", event.id},
          {"index", event.index},
          {"duration_seconds", event.duration_seconds},
          {"time_ms", to_ms(event.local_time)},
          {"late", event.late},
          {"unconfirmed", event.unconfirmed},
          {"revision", kRevisions.at(static_cast<std::size_t>(event.revision))},
          {"position", json_of(event.position)}};
}

Json json_of(const Judgement& judgement) {
  return {{"target", json_of(judgement.target)},
          {"error_ms", judgement.error_ms()},
          {"window", judgement.window},
          {"hit", judgement.hit}};
}

Json json_of(const Health& health) {
  constexpr std::array kConnections{"none", "following", "coasting"};
  return {{"connection", kConnections.at(static_cast<std::size_t>(health.connection))},
          {"run_id", health.run_id},
          {"clock_uncertainty_ms", to_seconds(health.clock_uncertainty) * 1000},
          {"clock_skew_ppm", health.clock_skew_ppm},
          {"output_latency_ms", to_seconds(health.output_latency) * 1000},
          {"dropouts", health.dropouts}};
}

Json json_of(const CommandResult& result) {
  if (!result.error.empty()) {
    throw Error(result.error);
  }
  return {{"command_id", result.id},
          {"time_ms", result.heard_at ? Json(to_ms(*result.heard_at)) : Json()},
          {"warnings", result.warnings}};
}

Json json_of(const Overview& overview) {
  if (!overview.error.empty()) {
    throw Error(overview.error);
  }
  return {{"state", overview.state},
          {"states", overview.states},
          {"stingers", overview.stingers},
          {"parameters", overview.parameters},
          {"segment", overview.segment},
          {"length_seconds", overview.length_seconds},
          {"loop_start_seconds", overview.loop_start_seconds},
          {"loop_end_seconds", overview.loop_end_seconds},
          {"waveform_id", std::to_string(overview.waveform_id)},
          {"peaks", overview.peaks},
          {"peaks_per_second", overview.peaks_per_second}};
}

Json json_of(const Score& score, Region region) {
  constexpr double kMostListed = 2000;
  Json beats = Json::array();
  Region region_of_beats = region;
  if (score.beats_at(region.end) - score.beats_at(region.start) > kMostListed) {
    region_of_beats.end = score.tempo->time_of(
        score.meters.quarter_of_beats(score.beats_at(region.start) + kMostListed));
  }
  for (const GridPoint& beat : grid_points(score, Grid::beat(), region_of_beats)) {
    const BeatPlace place = score.meters.place_at(score.meters.beat_start(beat.index));
    beats.push_back({{"seconds", to_seconds(beat.time)},
                     {"bar", place.bar},
                     {"beat_in_bar", place.beat_in_bar}});
  }
  Json cues = Json::array();
  const auto add = [&](const Cue& cue) {
    if (static_cast<double>(cues.size()) < kMostListed) {
      cues.push_back({{"name", cue.name},
                      {"seconds", to_seconds(cue.time)},
                      {"duration_seconds", to_seconds(cue.duration)}});
    }
  };
  for (const Cue* span : score.cues.spans_touching(region.start, region.start)) {
    add(*span);
  }
  std::ranges::for_each(score.cues.starting(region.start, region.end), add);
  return {{"beats", std::move(beats)}, {"cues", std::move(cues)}};
}

Json course_of(const Client& client, const std::string& player) {
  using namespace std::chrono_literals;
  constexpr std::size_t kMostPoints = 32;
  std::vector<ClientTime> times{client.now()};
  for (const char* kind : {"beat/", "segment/", "transport/"}) {
    for (const Event& event : client.upcoming(kind + player + "/", 400ms)) {
      times.push_back(event.local_time - client.offsets().video + 100us);
    }
  }
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  times.resize(std::min(times.size(), kMostPoints));
  Json course = Json::array();
  for (const ClientTime time : times) {
    const auto position = client.position_at(time, player);
    const auto next = client.position_at(time + 1ms, player);
    if (position && next) {
      course.push_back(
          {{"time_ms", to_ms(time)},
           {"position", json_of(*position)},
           {"beats_per_second", (next->elapsed_beats - position->elapsed_beats) * 1000}});
    }
  }
  return course;
}

}  // namespace beatd::bridge
