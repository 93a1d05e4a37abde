#include "conductor/continuity.hpp"

#include <algorithm>

#include "beatd/search.hpp"
#include "conductor/arrangement.hpp"

namespace beatd {
namespace {

bool is_empty(const Voice& voice) { return voice.start >= voice.end; }

class Joiner {
 public:
  Joiner(const Player& before, Player& player, const Joint& joint)
      : before_(before),
        player_(player),
        joint_(joint),
        now_(player.transport.time_at(joint.now)),
        oldest_frame_(joint.now - player.transport.rate().frames(kPlanReach)),
        oldest_(player.transport.time_at(oldest_frame_)) {}

  void join_voices() {
    std::map<Occurrence, const Voice*> earlier;
    for (const Voice& old : before_.voices) {
      earlier.emplace_hint(earlier.end(), old.occurrence, &old);
    }
    for (Voice& voice : player_.voices) {
      const auto found = earlier.find(voice.occurrence);
      const Voice* old = found != earlier.end() ? found->second : nullptr;
      const bool same = old != nullptr && old->segment->name.text() == voice.segment->name.text() &&
                        old->segment->entry == voice.segment->entry && old->from == voice.from &&
                        old->events_from == voice.events_from && old->opening == voice.opening &&
                        same_grid(*old->segment->score, *voice.segment->score);
      give_serials(voice, same ? old : nullptr);
    }
  }

  void join_overlays() {
    std::map<std::pair<Occurrence, Voice::Role>, const Voice*> unmatched;
    std::vector<Voice> orphans;
    for (const Voice& old : before_.overlays) {
      if (old.occurrence == Occurrence{}) {
        orphans.push_back(old);
      } else if (old.role != Voice::Role::fade) {
        unmatched[{old.occurrence, old.role}] = &old;
      }
    }
    for (Voice& overlay : player_.overlays) {
      const auto found = unmatched.find({overlay.occurrence, overlay.role});
      const Voice* old =
          found != unmatched.end() && goes_on_as(*found->second, overlay) ? found->second : nullptr;
      if (old != nullptr) {
        unmatched.erase(found);
      }
      if (overlay.role != Voice::Role::fade) {
        place_overlay(overlay, old);
        give_serials(overlay, old);
      }
    }
    for (const auto& [key, old] : unmatched) {
      if (old->start < now_ && !is_empty(*old)) {
        Voice& orphan = orphans.emplace_back(*old);
        orphan.occurrence = {};  // So that nothing is taken for it again.
        // In a pause, an end that is now may be one that was only planned.
        const bool ends_later = orphan.role == Voice::Role::pre_entry || orphan.cut_at > joint_.now;
        if (orphan.end > now_ || (orphan.end == now_ && ends_later)) {
          cut_voice(orphan, player_.transport, joint_.now, Voice::Closing::cut);
        }
      }
    }
    std::ranges::copy_if(orphans, std::back_inserter(player_.overlays),
                         [&](const Voice& orphan) { return orphan.end >= oldest_; });
  }

  void join_transport_events() {
    std::vector<TransportEvent> events;
    std::multimap<std::uint64_t, const TransportEvent*> unheard;
    for (const TransportEvent& old : before_.transport_events) {
      if (old.frame >= joint_.now) {
        unheard.emplace(old.command, &old);
      } else if (old.frame >= oldest_frame_) {
        events.push_back(old);
      }
    }
    for (TransportEvent& event : player_.transport_events) {
      if (event.frame >= joint_.now) {
        const auto [first, end] = unheard.equal_range(event.command);
        const auto same = std::find_if(first, end, [&](const auto& old) {
          return old.second->name == event.name && old.second->payload == event.payload;
        });
        event.serial = same != end ? unheard.extract(same).mapped()->serial : fresh();
        events.push_back(std::move(event));
      }
    }
    player_.transport_events = std::move(events);
  }

 private:
  Serial fresh() { return joint_.next_serial++; }

  /// Beats that are found late change no event that was there.
  bool same_grid(const Score& old, const Score& score) {
    if (&old == &score || !old.tempo) {
      return true;
    }
    const auto [known, is_new] = same_grids_.try_emplace({&old, &score});
    return known->second = is_new ? old.grid_hash() == score.grid_hash() : known->second;
  }

  /// Whether some of it has sounded, or been passed over.
  [[nodiscard]] bool has_begun(const Voice& old) const {
    return old.start < now_ || (old.role != Voice::Role::post_exit && old.from > SongTime::zero());
  }

  [[nodiscard]] bool goes_on_as(const Voice& old, const Voice& overlay) const {
    // A change of speed moves a landing by less than a frame, which is no reason to start again.
    const bool in_place =
        std::chrono::abs(old.song_time(now_) - overlay.song_time(now_)) <= kSeamGrace;
    return old.segment->name.text() == overlay.segment->name.text() &&
           old.segment->stems == overlay.segment->stems &&
           (overlay.role != Voice::Role::stinger || old.cues().hash() == overlay.cues().hash()) &&
           (in_place || !has_begun(old));
  }

  /// A lead-in is placed only when what it leads to lands, which may be after it should have begun.
  void place_overlay(Voice& overlay, const Voice* old) {
    const SongTime planned_from = overlay.from;
    if (old != nullptr && has_begun(*old)) {
      overlay.start = std::min(old->start, overlay.end);
      overlay.from = old->from;
      overlay.events_from = old->events_from;
      overlay.sound.fade_in = old->sound.fade_in;
    } else if (overlay.start < now_ && overlay.role != Voice::Role::post_exit) {
      overlay.events_from = overlay.from = overlay.song_time(now_);
      overlay.start = std::min(now_, overlay.end);
      if (!overlay.sound.fade_in.equal_power) {
        overlay.sound.fade_in = declick_fade(player_.transport, joint_.now, joint_.declick);
      }
    }
    // That fade may reach past the entry.
    if (overlay.role == Voice::Role::pre_entry && overlay.from > planned_from) {
      const auto entered =
          std::ranges::find(player_.voices, overlay.occurrence, &Voice::occurrence);
      if (entered != player_.voices.end()) {
        entered->sound.fade_in = overlay.sound.fade_in;
      }
    }
  }

  void give_serials(Voice& voice, const Voice* old) {
    if (is_empty(voice)) {
      return;
    }
    Serials& serials = voice.serials;
    if (old == nullptr || is_empty(*old)) {
      serials.voice = fresh();
      serials.exit = voice.exits() ? serials.voice : 0;
      serials.end = voice.closing == Voice::Closing::end ? serials.exit : 0;
      return;
    }
    serials = old->serials;
    if (old->end >= now_) {
      const auto keep_if = [&](bool has_mark, Serial& serial) {
        serial = !has_mark ? 0 : serial != 0 ? serial : fresh();
      };
      keep_if(voice.exits(), serials.exit);
      keep_if(voice.exits() && voice.closing == Voice::Closing::end, serials.end);
    }
    std::erase_if(serials.stretches, [&](const auto& each) { return each.from >= old->events_to; });
    if (voice.events_to > old->events_to) {
      serials.stretches.push_back({old->events_to, fresh()});
    }
    renew_cues(voice, *old);
    forget_old_serials(voice);
  }

  void renew_cues(Voice& voice, const Voice& old) {
    auto& returned = voice.serials.cues;
    // Those that a cut had taken away are in a new stretch.
    if (voice.events_to > old.events_to && !returned.empty()) {
      std::erase_if(returned, [&](const auto& each) { return each.second.start >= old.events_to; });
    }
    if (!joint_.cues_may_return || voice.cues().hash() == old.cues().hash()) {
      return;
    }
    const auto [added, is_new] = added_cues_.try_emplace({old.cues().hash(), voice.cues().hash()});
    if (is_new) {
      added->second = voice.cues().added_since(old.cues());
    }
    const SongTime here = voice.song_time(std::max(now_, voice.start));
    for (const Cue* cue : added->second) {
      if (cue->end() >= here - kSeamGrace &&
          cue->time < std::min(voice.events_to, here + kAnnouncedReach)) {
        returned[cue->id] = {fresh(), cue->time, cue->end()};
      }
    }
  }

  /// An endless voice would gather them for ever.
  void forget_old_serials(Voice& voice) const {
    Serials& serials = voice.serials;
    if (serials.stretches.size() < 2 && serials.cues.empty()) {
      return;
    }
    SongTime needed = voice.song_time(std::clamp(oldest_, voice.start, voice.end)) - kSeamGrace;
    std::erase_if(serials.cues, [&](const auto& each) { return each.second.end < needed; });
    for (const Cue* span : voice.cues().spans_touching(needed, needed)) {
      needed = std::min(needed, span->time);
    }
    if (!serials.stretches.empty()) {
      forget_before(serials.stretches, needed, &Serials::Stretch::from);
    }
  }

  const Player& before_;
  Player& player_;
  const Joint& joint_;
  PlayerTime now_;
  Frame oldest_frame_;  ///< That a plan remembers.
  PlayerTime oldest_;
  // The passes of a loop ask the same many times.
  std::map<std::pair<const Score*, const Score*>, bool> same_grids_;
  std::map<std::pair<Hash, Hash>, std::vector<const Cue*>> added_cues_;
};

}  // namespace

void join(const Player& before, Player& player, const Joint& joint) {
  Joiner joiner(before, player, joint);
  joiner.join_voices();
  joiner.join_overlays();
  joiner.join_transport_events();
}

void add_tails(Player& player, Frame now, FrameCount declick) {
  const Transport& transport = player.transport;
  const auto add = [&](const Voice& voice, Frame frame) {
    Motion motion = transport.motion_at(frame - 1);
    const PlayerTime time = transport.time_at(frame);
    if (!motion.paused && frame + declick > now && voice.start < time && time <= voice.end) {
      motion.speed = motion.speed_at(frame);
      motion.acceleration = 0;
      motion.time = time;
      motion.first = frame;
      player.tails.push_back({voice, motion});
    }
  };
  // A pause is known by this even if it was over within its frame.
  const auto pauses_at = [&](Frame frame) {
    return transport.motion_at(frame).resumed_at == frame;
  };
  if (declick == 0) {
    return;
  }
  std::vector<Frame> pauses;
  for (const Motion& motion : transport.motions()) {
    if (motion.first + declick > now && pauses_at(motion.first)) {
      pauses.push_back(motion.first);
    }
  }
  for (const auto* voices : {&player.voices, &player.overlays}) {
    for (const Voice& voice : *voices) {
      for (const Frame frame : pauses) {
        add(voice, frame);
      }
      if (voice.was_cut() && !voice.sound.rings_out && voice.cut_at != kHeldFrame &&
          !pauses_at(voice.cut_at)) {
        add(voice, voice.cut_at);
      }
    }
  }
}

}  // namespace beatd
