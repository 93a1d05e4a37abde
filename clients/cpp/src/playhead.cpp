#include "playhead.hpp"

#include <array>

namespace beatd::client {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kLongestStretch = 250ms;
/// A difference larger than this is not noise to be smoothed away.
constexpr Nanoseconds kLargestSlew = 20ms;

struct Stretch {
  const ViewCell* views = nullptr;
  std::uint64_t serial = 0;
  std::array<char, 64> player{};
  std::size_t player_length = 0;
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

  [[nodiscard]] bool is_for(const ViewCell& cell, std::string_view name) const {
    return views == &cell && std::string_view(player.data(), player_length) == name;
  }
  [[nodiscard]] double age(ClientTime time) const {
    return static_cast<double>((time - from).count());
  }
};

/// Nothing in it needs a destructor, which keeps access to it cheap.
constinit thread_local std::array<Stretch, 4> stretches{};
constinit thread_local std::size_t next_stretch = 0;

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

std::optional<Position> position_now(const ViewCell& views, std::string_view player,
                                     ClientTime now) {
  auto* stretch = std::ranges::find_if(
      stretches, [&](const Stretch& each) { return each.is_for(views, player); });
  if (stretch == stretches.end()) {
    stretch = &stretches[next_stretch++ % stretches.size()];
    *stretch = {.views = &views};
    stretch->player_length = player.copy(stretch->player.data(), stretch->player.size());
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
