#include "runtime/prefetcher.hpp"

#include <set>

namespace beatd {
namespace {

/// A game that goes back and forth between two states should not decode them again each time.
constexpr std::chrono::minutes kKeptFor{2};
/// Of scratch files that are not near. It holds about eleven minutes of music.
constexpr std::int64_t kMostIdleBytes = 256'000'000;

using Recordings = std::vector<std::shared_ptr<const Recording>>;

void try_to_wake(const std::shared_ptr<const Recording>& audio) try {
  audio->wake();
} catch (const Error&) {
  return;  // It keeps the fault to tell, and tries again when it is read.
}

/// The soonest first.
std::vector<std::shared_ptr<const Segment>> segments_near(const Player& player,
                                                          const PlayerModel* model, Frame now) {
  std::vector<std::shared_ptr<const Segment>> near;
  std::set<const Segment*> listed;
  const auto add = [&](const std::shared_ptr<const Segment>& segment) {
    if (!segment->stems.empty() && listed.insert(segment.get()).second) {
      near.push_back(segment);
    }
  };
  const PlayerTime time = player.transport.time_at(now);
  for (const auto* voices : {&player.voices, &player.overlays}) {
    for (const Voice& voice : *voices) {
      if (voice.end > time) {
        add(voice.segment);
      }
    }
  }
  // Any stinger may be wanted at once.
  if (model != nullptr && !model->library.empty()) {
    for (const auto& [name, stinger] : model->show().stingers) {
      add(stinger.segment);
    }
  }
  return near;
}

}  // namespace

void Prefetcher::watch(const Plan& plan, const Roster& players) {
  near_.clear();
  for (const Player& player : plan.players) {
    Recordings asleep;
    for (auto& segment : segments_near(player, players.find(player.name), plan.made_at)) {
      for (const Stem& stem : segment->stems) {
        if (last_near_.insert_or_assign(stem.audio, plan.made_at).second) {
          asleep.push_back(stem.audio);
        }
      }
      near_.emplace_back(player.name, std::move(segment));
    }
    if (!asleep.empty()) {
      workers_.run([asleep = std::move(asleep)] { std::ranges::for_each(asleep, try_to_wake); });
    }
  }

  rest_idle_recordings(plan);
}

void Prefetcher::rest_idle_recordings(const Plan& plan) {
  std::set<const Recording*> near;
  for (const auto& [player, segment] : near_) {
    for (const Stem& stem : segment->stems) {
      near.insert(stem.audio.get());
    }
  }
  std::multimap<Frame, decltype(last_near_)::iterator, std::greater<>> latest_first;
  for (auto entry = last_near_.begin(); entry != last_near_.end(); ++entry) {
    if (!near.contains(entry->first.get())) {
      latest_first.emplace(entry->second, entry);
    }
  }
  Recordings idle;
  std::int64_t bytes = 0;
  for (const auto& [last_near, entry] : latest_first) {
    bytes += entry->first->scratch_bytes();
    if (bytes > kMostIdleBytes || plan.made_at - last_near > plan.rate.frames(kKeptFor) ||
        entry->first.use_count() == 1) {
      idle.push_back(std::move(last_near_.extract(entry).key()));
    }
  }
  if (!idle.empty()) {
    workers_.run([idle = std::move(idle)] { std::ranges::for_each(idle, &Recording::rest); });
  }
}

bool Prefetcher::report(Conductor& conductor, const std::function<void(const std::string&)>& warn) {
  bool changed = false;
  for (const auto& [player, segment] : near_) {
    SongTime length{};
    for (const Stem& stem : segment->stems) {
      length = std::max(length, stem.audio->length());
      if (const std::string fault = stem.audio->take_fault(); !fault.empty()) {
        warn(fault);
      }
    }
    changed = (length != segment->length && conductor.correct_length(player, *segment, length)) ||
              changed;
  }
  return changed;
}

}  // namespace beatd
