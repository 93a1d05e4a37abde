#pragma once

#include <google/protobuf/util/json_util.h>

#include "beatd/wire/convert.hpp"
#include "beatd/wire/plans.hpp"
#include "runtime/feeds.hpp"
#include "runtime/loading.hpp"
#include "runtime/orders.hpp"
#include "runtime/saving.hpp"
#include "server/queries.hpp"
#include "support/music.hpp"

/// What comes over the network. Each goes on to use what it has decoded.
namespace beatd::test {

inline std::shared_ptr<const Score> fuzz_score() {
  static const auto score = std::make_shared<const Score>(Score{
      TempoMap(120, 0), {}, CueList{std::vector<Cue>{{"a", song_time(0.5), song_time(1), {}, 0}}}});
  return score;
}

inline Conductor fuzz_conductor(std::shared_ptr<const Score> score = fuzz_score()) {
  Conductor conductor({}, 240);
  const auto segment =
      std::make_shared<const Segment>(Segment{"a", std::move(score), song_time(3)});
  conductor.submit({.steps = {{action::Load{show_of(segment)}}}});
  return conductor;
}

inline Timeline timeline_of(Conductor conductor) { return {conductor.plan(), ClockMap::ideal({})}; }

inline void follow(const Timeline& timeline) {
  const DaemonTime start = timeline.clock.time_of(timeline.plan->made_at);
  Feeds feeds;
  for (const Selector& plain : musical_selectors()) {
    feeds.always_send(plain.kind, timeline, start);
  }
  feeds.subscribe("lead/1beat/cue/", timeline, start);
  feeds.poll(timeline, start + std::chrono::seconds{2});
  answer(v1::PositionQuery{}, timeline, start);
  answer(v1::JudgeQuery{}, timeline, start);
}

template <class Message>
Message parsed(std::string_view bytes) {
  const google::protobuf::LogSilencer quiet;
  Message message;
  return message.ParseFromString(std::string(bytes)) ? message : throw Error("not a message");
}

inline void fuzz_command(const v1::Command& command, const CommandContext& context) {
  Conductor conductor = fuzz_conductor();
  Order order = to_order(command, ClockMap::ideal({}), context);
  if (needs_files(order)) {
    read_files(order, conductor.players(), 0, {});
  }
  conductor.submit(order);
  const Timeline timeline = timeline_of(conductor);
  const EncodedPlan encoded(*timeline.plan, nullptr);
  v1::SavedShow saved;
  save(conductor, saved);
  follow(timeline);
}

inline void fuzz_request(std::string_view bytes) {
  const auto request = parsed<v1::Request>(bytes);
  static const Timeline timeline = timeline_of(fuzz_conductor());
  if (request.has_command()) {
    fuzz_command(request.command(), {.access = {Folders{}}});
  } else if (request.has_judge()) {
    answer(request.judge(), timeline, {});
  } else if (request.has_score()) {
    PartPager().answer(request.score(), EncodedPlan(*timeline.plan, nullptr));
  } else {
    answer(request.position(), timeline, {});
  }
}

inline void fuzz_topic(std::string_view bytes) {
  static const Timeline timeline = timeline_of(fuzz_conductor());
  Feeds feeds;
  feeds.subscribe(std::string(bytes), timeline, {});
  feeds.poll(timeline, DaemonTime{std::chrono::seconds{1}});
  feeds.unsubscribe(std::string(bytes));
}

inline void fuzz_plan(std::string_view bytes) {
  const auto snapshot = parsed<v1::Snapshot>(bytes);
  const Plan plan =
      wire::from_proto(snapshot.plan(), {[](const auto& /*segment*/) { return fuzz_score(); },
                                         [](Hash /*hash*/) { return fuzz_score()->cues; }});
  follow({std::make_shared<const Plan>(plan), wire::from_proto(snapshot.clock())});
}

inline void fuzz_score_bytes(std::string_view bytes) {
  const google::protobuf::LogSilencer quiet;
  follow(timeline_of(
      fuzz_conductor(std::make_shared<const Score>(wire::decode_score(std::string(bytes))))));
}

inline void fuzz_resume(std::string_view text) {
  v1::SavedShow show;
  if (google::protobuf::util::JsonStringToMessage(std::string(text), &show).ok()) {
    for (const v1::SavedPlayer& player : show.players()) {
      v1::Command load;
      load.mutable_load()->set_bpm(120);
      fuzz_command(load, {{Folders{}}, std::make_shared<const v1::SavedPlayer>(player)});
    }
  }
}

}  // namespace beatd::test
