#include "playhead.hpp"

#include <algorithm>

namespace beatd::client {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kLongestStretch = 250ms;
/// A difference larger than this is not noise to be smoothed away.
constexpr Nanoseconds kLargestSlew = 20ms;

struct Stretch {
  std::uint64_t serial = 0;
  std::uint64_t clock_jumps = 0;
  ClientTime from{};
  ClientTime until{};
  Position start{};
  double frame = 0;
  /// For each nanosecond.
  double frames = 0;
  double seconds = 0;
  double beats = 0;
  ClientTime last_read{};

  [[nodiscard]] double age(ClientTime time) const {
    return static_cast<double>((time - from).count());
  }
};

/// Set when a thread has destroyed its stretches. A later destructor may still read a position.
constinit thread_local bool thread_is_ending = false;

/// One thread's stretches, one for each player that it reads. Those of players and clients that
/// have gone are dropped whenever one is added, so there are no more than there are players.
class Stretches {
 public:
  ~Stretches() { thread_is_ending = true; }

  /// Null if there is no such player.
  Stretch* find_or_add(const ClientViews& views, std::string_view player) {
    const auto holds_it = [&](std::size_t index) {
      return index < entries_.size() && entries_[index].client == views.identity.get() &&
             entries_[index].player == player;
    };
    // A game reads one player again, or its players in the same order in each frame. Only other
    // reads need a search.
    if (holds_it(last_read_)) {
      return &entries_[last_read_].stretch;
    }
    if (entries_.empty()) {
      return add(views, player);
    }
    std::size_t& next = entries_[last_read_].read_next;
    if (!holds_it(next)) {
      for (next = 0; next < entries_.size() && !holds_it(next);) {
        ++next;
      }
    }
    if (next == entries_.size()) {
      return add(views, player);
    }
    last_read_ = next;
    return &entries_[last_read_].stretch;
  }

 private:
  struct Entry {
    const void* client;
    std::string player;
    std::weak_ptr<const void> client_lifetime;
    std::size_t read_next = 0;  ///< The index of the entry that followed this one last time.
    Stretch stretch{};
  };

  Stretch* add(const ClientViews& views, std::string_view player) {
    const ViewCell::Reader view(views);
    if (view->plan() == nullptr || view->plan()->find(player) == nullptr) {
      return nullptr;
    }
    const void* client = views.identity.get();
    std::erase_if(entries_, [&](const Entry& entry) {
      return entry.client_lifetime.expired() ||
             (entry.client == client && view->plan()->find(entry.player) == nullptr);
    });
    last_read_ = entries_.size();
    entries_.push_back({client, std::string(player), views.identity});
    return &entries_.back().stretch;
  }

  std::vector<Entry> entries_;
  std::size_t last_read_ = 0;
};

thread_local Stretches stretches;

/// How far the position goes on in a straight line: to the next beat, seam or change of speed.
ExactFrame straight_until(const Player& player, const Position& start, ExactFrame frame,
                          SampleRate rate) {
  auto frames = static_cast<double>(rate.frames(kLongestStretch));
  const Motion& motion = player.transport.motion_at(frame.floor());
  if (&motion != &player.transport.motions().back()) {
    frames = std::min(frames, -(frame - (&motion + 1)->first));
  }
  const Voice* voice = player.voice_at(frame);
  if (voice != nullptr && start.state == PlayState::playing) {
    const Score& score = *voice->segment->score;
    SongTime end = voice->to() - kSeamGrace;
    if (score.tempo) {
      end = std::min(end, score.tempo->time_of(score.meters.beat_start(start.beat_index + 1)));
    }
    frames = std::min(frames, (to_seconds(end) - start.seconds) * rate.hertz / start.speed);
  }
  return ExactFrame{frame.index + frames - 1};
}

bool same_line(const Position& a, const Position& b) {
  return a.state == b.state && a.beat_index == b.beat_index && a.bpm == b.bpm &&
         a.speed == b.speed && a.loop_index == b.loop_index && a.segment == b.segment &&
         std::abs((b.seconds - a.seconds) - (b.elapsed_seconds - a.elapsed_seconds)) < 1e-6;
}

std::optional<Position> start_stretch(Stretch& stretch, const View& view, std::string_view name,
                                      ClientTime now) {
  const Plan* plan = view.plan();
  const Player* player = plan == nullptr ? nullptr : plan->find(name);
  ExactFrame frame = player == nullptr ? ExactFrame{} : view.frame_shown(now);
  if (player == nullptr || frame.floor() >= plan->horizon) {
    stretch = {};
    return std::nullopt;
  }
  const ClockMap& clock = view.known.timeline.clock;
  if (stretch.serial != 0 && stretch.clock_jumps == clock.jumps) {
    const double shown = stretch.frame + stretch.frames * stretch.age(stretch.last_read);
    const double expected = stretch.frame + stretch.frames * stretch.age(now);
    const auto slew = static_cast<double>(plan->rate.frames(kLargestSlew));
    if (now < stretch.until && std::abs(expected - frame.index) < slew / 8) {
      frame.index = expected;
    } else if (shown > frame.index && shown - frame.index < slew) {
      frame.index = shown;
    }
  }
  stretch.serial = view.serial;
  stretch.clock_jumps = clock.jumps;
  stretch.from = stretch.until = stretch.last_read = now;
  stretch.start = position_at(*player, frame);
  stretch.frame = frame.index;

  const ExactFrame last = straight_until(*player, stretch.start, frame, plan->rate);
  const ClientTime until = view.local(clock.time_of(last)) - view.offsets.video;
  const Position end = position_at(*player, last);
  const bool through_jump = clock.lines.back().first > frame.floor();
  if (last.index > frame.index && until > now && !through_jump && same_line(stretch.start, end)) {
    stretch.until = until;
    const double length = stretch.age(until);
    stretch.frames = (last.index - frame.index) / length;
    stretch.seconds = (end.seconds - stretch.start.seconds) / length;
    stretch.beats = (end.beat_phase - stretch.start.beat_phase) / length;
  }
  return stretch.start;
}

}  // namespace

std::optional<Position> position_shown(const View& view, std::string_view player, ClientTime time) {
  Stretch once;
  return start_stretch(once, view, player, time);
}

std::optional<Position> position_now(const ClientViews& views, std::string_view player,
                                     ClientTime now) {
  if (thread_is_ending) {
    return position_shown(*ViewCell::Reader(views), player, now);
  }
  Stretch* stretch = stretches.find_or_add(views, player);
  if (stretch == nullptr) {
    return std::nullopt;
  }
  if (stretch->serial != views.serial() || now >= stretch->until || now < stretch->last_read) {
    return start_stretch(*stretch, *ViewCell::Reader(views), player, now);
  }
  stretch->last_read = now;
  const double age = stretch->age(now);
  std::optional<Position> position = stretch->start;
  position->seconds += stretch->seconds * age;
  position->elapsed_seconds += stretch->seconds * age;
  position->beat_phase += stretch->beats * age;
  position->elapsed_beats += stretch->beats * age;
  return position;
}

}  // namespace beatd::client
