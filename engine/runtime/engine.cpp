#include "runtime/engine.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "beatd/words/text.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kReplanEvery = 2s;
/// Audio is loaded this far ahead, and topped up when a quarter of that has played.
constexpr Nanoseconds kLoadAhead = 2s;
/// A command waits for only this much of its audio. The rest follows with the next mix.
constexpr Nanoseconds kLoadForCommand = 600ms;
constexpr std::size_t kMaxWaiting = 1024;

bool moves_playhead(const Step& step) {
  return holds<action::Seek, action::Load, action::Stop, action::State, action::Restart>(step);
}

bool needs_audio(const Step& step) {
  return moves_playhead(step) || holds<action::PlayStinger>(step);
}

bool supersedes(const Order& later, const Order& earlier) {
  return std::ranges::any_of(later.steps, [&](const Step& step) {
    return moves_playhead(step) && std::ranges::any_of(earlier.steps, [&](const Step& other) {
             return other.player == step.player;
           });
  });
}

}  // namespace

Engine::Engine(Renderer& renderer, SampleRate rate, Nanoseconds declick, std::string run_id,
               Decoding decoding, Listener listener)
    : renderer_(renderer),
      rate_(rate),
      run_id_(std::move(run_id)),
      listener_(std::move(listener)),
      conductor_(rate, rate.frames(declick)),
      analyst_(decoding) {}

void Engine::submit(Job job) {
  if (waiting_.size() >= kMaxWaiting) {
    job.done(Error("1024 commands are already queued"));
  } else {
    waiting_.push_back(std::move(job));
  }
}

void Engine::set_click(bool on) {
  click_ = on;
  top_up_at_ = {};
}

void Engine::propose() {
  auto flight = prepare_flight();
  // A callback has begun meanwhile. To wait for the next to say so would cost a whole buffer.
  if (flight && flight->mix->first_changed < renderer_.next_frame()) {
    take_back(std::move(*flight));
    flight = prepare_flight();
  }
  if (flight) {
    renderer_.offer(*flight->mix);
    flight_ = std::move(flight);
  }
}

void Engine::take_back(PendingMix flight) {
  spare_blocks_ = std::move(flight.mix->blocks);
  for (auto job = flight.jobs.rbegin(); job != flight.jobs.rend(); ++job) {
    waiting_.push_front(std::move(job->first));
  }
}

std::optional<Engine::PendingMix> Engine::prepare_flight() {
  const Frame next = renderer_.next_frame();
  const bool running_low = next >= top_up_at_;
  if (flight_ || (waiting_.empty() && !running_low && !analyst_.has_news())) {
    return std::nullopt;
  }
  PendingMix flight{.conductor = conductor_};
  Mix& mix = *flight.mix;
  flight.conductor.advance(next + margin_);
  const Frame from = flight.conductor.now();
  const bool resized = prefetcher_.report(flight.conductor, listener_.on_warning);
  take_jobs(flight);

  mix.plan = playing_->plan;
  if (!flight.jobs.empty() || resized) {
    mix.first_changed = from;
  }
  if (mix.first_changed == from || !mix.plan || analyst_.has_news() ||
      from - planned_at_ >= frames(kReplanEvery)) {
    auto plan = std::make_shared<Plan>(flight.conductor.unroll());
    plan->run_id = run_id_;
    plan->version = mix.plan ? mix.plan->version + 1 : 1;
    mix.plan = std::move(plan);
  } else if (!running_low) {
    return std::nullopt;
  }

  const FrameCount ahead = frames(flight.jobs.empty() ? kLoadAhead : kLoadForCommand);
  const bool complete =
      mix.blocks.load(*mix.plan, next, from + ahead, {&playing_->blocks, &spare_blocks_});
  flight.top_up_at = complete ? from + ahead / 4 : next;
  if (click_) {
    mix.metronome = Metronome(*mix.plan, next, from + ahead);
  }
  return flight;
}

void Engine::take_jobs(PendingMix& flight) {
  std::deque<Job> not_ready;
  bool behind_load = false;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Job& job = waiting_.front();
    const std::size_t taken = flight.jobs.size();
    // Commands may pass a jump that waits, but not a load: they are about what it loads.
    if (behind_load || !take_job(job, flight)) {
      behind_load = behind_load || std::ranges::any_of(job.order.steps, holds<action::Load>);
      not_ready.push_back(std::move(job));
    } else if (flight.jobs.size() > taken) {
      // A jump that is still waiting for its audio must not undo a later one.
      std::erase_if(not_ready, [&](const Job& earlier) {
        const bool stale = supersedes(flight.jobs.back().first.order, earlier.order);
        if (stale) {
          earlier.done(Error("a later command replaced this one before its audio was decoded"));
        }
        return stale;
      });
    }
  }
  waiting_ = std::move(not_ready);
}

bool Engine::take_job(Job& job, PendingMix& flight) {
  try {
    Conductor trial = flight.conductor;
    const Receipt receipt = trial.submit(job.order);
    if (receipt.frame && std::ranges::any_of(job.order.steps, needs_audio)) {
      const Plan plan = trial.unroll();
      const Frame end = std::min(*receipt.frame + frames(kLoadForCommand), plan.horizon);
      if (!spare_blocks_.load(plan, std::min(*receipt.frame, end), end, {&playing_->blocks})) {
        return false;
      }
    }
    flight.conductor = std::move(trial);
    flight.jobs.emplace_back(std::move(job), receipt);
  } catch (const Error& error) {
    job.done(error);
  }
  return true;
}

void Engine::publish() {
  auto plan = std::make_shared<Plan>(*playing_->plan);
  analyst_.enrich(*plan);
  listener_.on_plan(std::move(plan));
  for (auto& [player, segment, timing, words] : analyst_.take_discoveries()) {
    spdlog::info("{}: {}", words::printable(segment), words);
    const action::GiveBeats beats{segment, timing ? std::optional(timing->tempo) : std::nullopt,
                                  timing ? timing->meters : MeterMap{}};
    submit({{.steps = {{beats, player}}}, [](const Outcome& /*outcome*/) {}});
  }
}

void Engine::collect() {
  const auto taken = flight_ ? renderer_.verdict() : std::nullopt;
  if (!taken) {
    return;
  }
  PendingMix flight = std::move(*flight_);
  flight_.reset();
  if (!*taken) {
    margin_ = std::min(2 * margin_ + frames(2ms), frames(1s));
    take_back(std::move(flight));
    return;
  }
  margin_ = 0;
  spare_blocks_ = {};
  top_up_at_ = flight.top_up_at;
  conductor_ = std::move(flight.conductor);
  std::swap(playing_, flight.mix);
  if (playing_->plan != flight.mix->plan) {
    planned_at_ = conductor_.now();
    prefetcher_.watch(*playing_->plan, conductor_.repertoires(), planned_at_);
    publish();
  }
  for (const auto& [job, receipt] : flight.jobs) {
    job.done(receipt);
  }
}

}  // namespace beatd
