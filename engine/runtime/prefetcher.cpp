#include "runtime/prefetcher.hpp"

namespace beatd {
namespace {

/// A game that goes back and forth between two states should not decode them again each time.
constexpr std::chrono::minutes kKeptFor{2};

}  // namespace

void Prefetcher::watch(const Plan& plan, const Repertoires& repertoires, Frame now) {
  near_.clear();
  for (const Player& player : plan.players) {
    const PlayerTime time = player.transport.time_at(now);
    for (const auto* voices : {&player.voices, &player.overlays}) {
      for (const Voice& voice : *voices) {
        if (voice.end > time) {
          near_.push_back(voice.segment);
        }
      }
    }
    // Any stinger may be wanted at once.
    if (const auto& show = repertoires.at(player.name).show) {
      for (const auto& [name, stinger] : show->stingers) {
        near_.push_back(stinger.segment);
      }
    }
  }
  std::ranges::sort(near_, std::less<>{});
  near_.erase(std::unique(near_.begin(), near_.end()), near_.end());
  for (const auto& segment : near_) {
    for (const Stem& stem : segment->stems) {
      stem.audio->wake();
      last_near_[stem.audio] = now;
    }
  }
  std::erase_if(last_near_, [&](const auto& entry) {
    const bool idle =
        now - entry.second > plan.rate.frames(kKeptFor) || entry.first.use_count() == 1;
    if (idle) {
      entry.first->rest();
    }
    return idle;
  });
}

bool Prefetcher::report(Conductor& conductor, const std::function<void(const std::string&)>& warn) {
  bool changed = false;
  for (const auto& segment : near_) {
    SongTime length = segment->stems.empty() ? segment->length : SongTime::zero();
    for (const Stem& stem : segment->stems) {
      length = std::max(length, stem.audio->length());
      if (const std::string fault = stem.audio->take_fault(); !fault.empty()) {
        warn(fault);
      }
    }
    if (length != segment->length) {
      auto resized = std::make_shared<Segment>(*segment);
      resized->length = length;
      conductor.replace(*segment, resized);
      changed = true;
    }
  }
  return changed;
}

}  // namespace beatd
