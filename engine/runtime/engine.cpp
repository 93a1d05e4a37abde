#include "runtime/engine.hpp"

#include <spdlog/spdlog.h>

#include "runtime/loading.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// Audio is loaded this far ahead, and topped up when a quarter of that has played.
constexpr Nanoseconds kLoadAhead = 2s;
/// A command waits for only this much of its audio. The rest follows with the next mix.
constexpr Nanoseconds kLoadForCommand = 600ms;
/// A block that no mix has needed for this long is dropped.
constexpr Nanoseconds kBlocksKeptFor = 250ms;
/// More than this many retired values are freed without waiting for the next regular plan.
constexpr std::size_t kMostRetired = 32;

}  // namespace

Engine::Engine(Renderer& renderer, Options options, Listener listener)
    : renderer_(renderer),
      options_(std::move(options)),
      listener_(std::move(listener)),
      workers_(options_.decoding == Decoding::to_the_end),
      analyzer_(options_.decoding),
      jobs_(options_.rate),
      conductor_(std::make_shared<const Conductor>(options_.rate, frames(options_.declick))) {}

void Engine::submit(v1::Command command, const ClockMap& clock, const CommandContext& context,
                    Done done) {
  std::optional<Order> order;
  try {
    order = to_order(std::move(command), clock, context);
  } catch (const Error& error) {
    done(error);
    return;
  }
  submit(std::move(*order), std::move(done));
}

void Engine::submit(Order order, Done done) {
  blocks_.doubt_failures();  // The user may have just put a file back.
  jobs_.add({std::move(order), std::move(done)});
}

void Engine::set_click(bool on) {
  click_ = on;
  top_up_at_ = {};
}

void Engine::propose() {
  auto next = prepare_mix();
  // If a callback has begun meanwhile, to wait for the next to say so would cost a whole buffer.
  for (int retry = 0; retry < 2 && next && next->mix->first_changed < renderer_.next_frame();
       ++retry) {
    // Twice means that planning takes longer than a buffer, so aim past the callbacks in that time.
    margin_ += retry > 0 ? 2 * (renderer_.next_frame() - next->mix->first_changed) : 0;
    jobs_.put_back(std::move(next->jobs));
    next = prepare_mix();
  }
  if (next) {
    renderer_.offer(*next->mix);
    pending_ = std::move(next);
  }
}

std::optional<Engine::PendingMix> Engine::prepare_mix() {
  const Frame next = renderer_.next_frame();
  const Frame from = std::max(next + margin_, conductor_->now());
  const auto period_of = [&](Frame frame) { return frame.index / frames(kReplanEvery); };
  const bool replan = !playing_->plan || analyzer_.has_news() ||
                      period_of(from) != period_of(playing_->plan->made_at);
  const bool running_low = next >= top_up_at_;
  if (pending_ || (jobs_.empty() && !running_low && !replan)) {
    return std::nullopt;
  }

  PendingMix pending{.conductor = *conductor_};
  Conductor& conductor = pending.conductor;
  Mix& mix = *pending.mix;
  conductor.advance(from);
  const bool resized = prefetcher_.report(conductor, listener_.on_warning);
  pending.jobs =
      jobs_.serve(next, conductor.players(), [&](Job& job) { return attempt(job, conductor); });
  const bool changed = !pending.jobs.empty() || resized;
  if (!changed && !replan && !running_low) {
    return std::nullopt;
  }
  mix.first_changed = changed ? from : mix.first_changed;
  mix.plan = changed || replan ? conductor.plan() : playing_->plan;

  const FrameCount ahead = frames(pending.jobs.empty() ? kLoadAhead : kLoadForCommand);
  pending.top_up_at = fill_blocks(mix, next, from + ahead) ? from + ahead / 4 : next;
  if (click_) {
    mix.metronome = Metronome(*mix.plan, next, from + ahead);
  }
  return pending;
}

bool Engine::fill_blocks(Mix& mix, Frame first, Frame end) {
  std::vector<BlockId> all;
  for (const Player& player : mix.plan->players) {
    const std::vector<BlockId> needed = blocks_needed(*mix.plan, player, first, end);
    blocks_.request(needed, first);
    all.insert(all.end(), needed.begin(), needed.end());
  }
  blocks_.wait_briefly();
  bool complete = true;
  for (const BlockId& id : all) {
    if (auto block = blocks_.find(id)) {
      mix.blocks.add(id, std::move(block));
    } else {
      complete = false;
    }
  }
  blocks_.forget_before(first - frames(kBlocksKeptFor));
  const Silences before =
      std::exchange(silences_, complete ? Silences{} : Silences::find(*mix.plan, blocks_, first));
  if (silences_.causes != before.causes) {
    listener_.on_silences(silences_.causes);
  }
  return complete;
}

JobQueues::Attempt Engine::attempt(Job& job, Conductor& conductor) try {
  if (!has_files(job, conductor) || !has_missing_audio(job)) {
    return JobQueues::Attempt::waits;
  }
  const bool needs_audio = job.order.any_step(
      [](const Policy& policy) { return policy.audio == Policy::Audio::needed; });
  std::optional<Conductor> trial = needs_audio ? std::optional(conductor) : std::nullopt;
  const Receipt receipt = (trial ? *trial : conductor).submit(job.order);
  if (trial && receipt.frame) {
    const Plan& plan = *trial->plan();
    const Frame end = std::min(*receipt.frame + frames(kLoadForCommand), plan.horizon);
    std::vector<BlockId> needed;
    for (const Player& player : plan.players) {
      if (job.order.addresses(player.name) && *receipt.frame < end) {
        std::ranges::move(blocks_needed(plan, player, *receipt.frame, end),
                          std::back_inserter(needed));
      }
    }
    job.missing = needed;
    if (!has_missing_audio(job)) {
      return JobQueues::Attempt::waits;
    }
    warn_of_failed_audio(job, needed);
  }
  if (trial) {
    conductor = std::move(*trial);
  }
  job.receipt.id = receipt.id;
  job.receipt.frame = receipt.frame;
  return JobQueues::Attempt::taken;
} catch (const Error& error) {
  job.done(error);
  retire(std::make_shared<const Order>(std::move(job.order)));
  return JobQueues::Attempt::failed;
}

bool Engine::has_files(Job& job, const Conductor& conductor) {
  if (!needs_files(job.order)) {
    return true;
  }
  if (!job.loading) {
    job.loading = std::make_shared<Job::Loading>();
    job.loading->order = job.order;
    workers_.run([loading = job.loading, players = conductor.players(),
                  decoding = options_.decoding,
                  first_cue_id = std::exchange(next_cue_id_, next_cue_id_ + kCueIdsEach)] {
      try {
        loading->warnings = read_files(loading->order, players, first_cue_id,
                                       {decoding, loading->cancel.get_token()});
      } catch (const std::exception& error) {
        loading->error.emplace(error.what());
      }
      loading->done = true;
    });
  }
  if (!job.loading->done) {
    return false;
  }
  const auto loaded = std::exchange(job.loading, nullptr);
  if (loaded->error) {
    throw Error(*loaded->error);
  }
  job.order = std::move(loaded->order);
  job.receipt.warnings = std::move(loaded->warnings);
  return true;
}

bool Engine::has_missing_audio(Job& job) {
  // A command must be able to lead away from a disk that has stalled.
  std::erase_if(job.missing, [&](const BlockId& id) {
    return silences_.recordings.contains(id.audio.get()) || id.hertz != id.audio->rate().hertz;
  });
  if (!blocks_.request(job.missing, renderer_.next_frame())) {
    blocks_.wait_briefly();
    if (!blocks_.request(job.missing, renderer_.next_frame())) {
      return false;
    }
  }
  job.missing.clear();
  return true;
}

void Engine::warn_of_failed_audio(Job& job, const std::vector<BlockId>& needed) const {
  for (const BlockId& id : needed) {
    const std::string failure = blocks_.failure_of(id);
    if (!failure.empty() && std::ranges::count(job.receipt.warnings, failure) == 0) {
      job.receipt.warnings.push_back(failure);
    }
  }
}

void Engine::collect() {
  report_faults(renderer_.next_frame());
  const auto taken = pending_ ? renderer_.verdict() : std::nullopt;
  if (!taken) {
    return;
  }
  PendingMix pending = std::move(*pending_);
  pending_.reset();
  if (!*taken) {
    margin_ = std::min(2 * margin_ + frames(2ms), frames(1s));
    jobs_.put_back(std::move(pending.jobs));
    return;
  }

  margin_ = 0;
  top_up_at_ = pending.top_up_at;
  retire(
      std::exchange(conductor_, std::make_shared<const Conductor>(std::move(pending.conductor))));
  const bool is_new = pending.mix->plan != playing_->plan;
  playing_ = std::move(pending.mix);
  if (is_new) {
    prefetcher_.watch(*playing_->plan, conductor_->players());
    publish();
  }
  for (const Job& job : pending.jobs) {
    job.done(job.receipt);
  }
  report_faults(renderer_.next_frame());
  if ((is_new && pending.jobs.empty()) || retired_.size() > kMostRetired) {
    free_retired();
  }
}

void Engine::publish() {
  auto plan = std::make_shared<Plan>(*playing_->plan);
  plan->run_id = options_.run_id;
  plan->version = published_ ? published_->version + 1 : 1;
  const auto discoveries = analyzer_.enrich(*plan);
  retire(std::exchange(published_, plan));
  listener_.on_plan(std::move(plan));

  for (const auto& [name, segment, timing, description] : discoveries) {
    const PlayerModel* player = conductor_->players().find(name);
    const action::GiveBeats beats{segment, timing ? std::optional(timing->tempo) : std::nullopt,
                                  timing ? timing->meters : MeterMap{}};
    // A song of a load that has not landed gets its beats once it has.
    if (player != nullptr && beats.is_for(*player)) {
      spdlog::info("{}: {}", words::printable(segment->name), description);
      submit({.steps = {{beats, name}}}, [](const Outcome& /*outcome*/) {});
    }
  }
}

void Engine::report_faults(Frame end) {
  // A mix that has not been answered may yet change what happens from its first frame.
  if (pending_ || !playing_->plan || end <= faults_reported_to_) {
    return;
  }
  for (const Player& player : playing_->plan->players) {
    const auto& events = player.transport_events;
    for (auto event = events.rbegin();
         event != events.rend() && event->frame >= faults_reported_to_; ++event) {
      if (event->is_fault && event->frame < end) {
        const std::string& cause = event->payload.at("cause");
        listener_.on_warning(event->name != "dropped"
                                 ? cause
                                 : fmt::format("command {} ({}) is dropped: {}", event->command,
                                               event->payload.at("command"), cause));
      }
    }
  }
  faults_reported_to_ = end;
}

void Engine::free_retired() {
  std::vector<std::shared_ptr<const void>> unused;
  for (auto& value : retired_) {
    if (value.use_count() == 1) {
      unused.push_back(std::move(value));
    }
  }
  std::erase(retired_, nullptr);
  workers_.run([unused = std::move(unused)] {});
}

}  // namespace beatd
