#include "analysis/analyzer.hpp"

#include <spdlog/spdlog.h>

#include "beatd/topic.hpp"

namespace beatd {
namespace {

constexpr std::size_t kResultsKept = 64;

auto instrument_for(FeatureKind kind) {
  return kind == FeatureKind::loudness ? measure_loudness
         : kind < FeatureKind::pitch   ? measure_spectrum
         : kind < FeatureKind::chroma  ? measure_melody
                                       : measure_harmony;
}

std::vector<std::shared_ptr<const Feature>> run_measure(
    const AudioPaths& paths, std::unique_ptr<Measure> (*instrument)(SampleRate),
    const std::stop_token& stop) {
  Mixdown audio(paths);
  const auto measure = instrument(audio.rate());
  for (auto stereo = audio.read(); !stereo.empty() && !stop.stop_requested();
       stereo = audio.read()) {
    measure->push(stereo);
  }
  std::vector<std::shared_ptr<const Feature>> features;
  for (Feature& feature : measure->finish()) {
    features.push_back(Feature::finished(std::move(feature)));
  }
  return features;
}

}  // namespace

Analyzer::~Analyzer() {
  for (const auto& [key, task] : tasks_) {
    task->cancel.request_stop();
  }
}

void Analyzer::want(std::set<std::string> names) {
  if (names != wanted_.latest()) {
    wanted_.publish(std::move(names));
    has_news_ = true;
  }
}

std::vector<Analyzer::Discovery> Analyzer::enrich(Plan& plan) {
  has_news_ = false;
  ++plans_;
  const std::set<std::string> wanted = wanted_.copy();
  std::vector<Discovery> discoveries;
  for (Player& player : plan.players) {
    const PlayerTime now = player.transport.time_at(plan.made_at);
    std::map<std::shared_ptr<const Segment>, std::shared_ptr<const Segment>> enriched;
    // The latest first, so that a segment counts as over only if all its passes are.
    for (auto voice = player.voices.rbegin(); voice != player.voices.rend(); ++voice) {
      const Segment& plain = *voice->segment;
      if (wanted.empty() && !plain.awaits_beats) {
        continue;
      }
      const auto [rich, is_new] = enriched.try_emplace(voice->segment, voice->segment);
      const bool is_over = voice->end <= now;
      if (const Task* task = is_new && plain.awaits_beats && !is_over
                                 ? result_for(plain, {}, nullptr, false)
                                 : nullptr) {
        discoveries.push_back({player.name, voice->segment, task->beats.timing(task->hints),
                               describe(task->beats, task->hints)});
      }
      if (Features features = is_new ? features_of(plain, wanted, is_over) : Features{};
          !features.empty()) {
        auto segment = std::make_shared<Segment>(plain);
        segment->score = std::make_shared<const Score>(
            Score{plain.score->tempo, plain.score->meters, plain.score->cues, std::move(features)});
        rich->second = std::move(segment);
      }
      voice->segment = rich->second;
    }
  }
  forget_unused();
  return discoveries;
}

void Analyzer::forget_unused() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(tasks_, [&](const auto& entry) {
    const Task& task = *entry.second;
    return !task.done && task.used_in < plans_ && task.cancel.request_stop();
  });
  if (tasks_.size() > kResultsKept) {
    const auto oldest = std::ranges::min_element(
        tasks_, {}, [](const auto& entry) { return entry.second->used_in; });
    if (oldest->second->used_in < plans_) {
      tasks_.erase(oldest);
    }
  }
}

Features Analyzer::features_of(const Segment& segment, const std::set<std::string>& wanted,
                               bool is_over) {
  Features features;
  for (const std::string& family : wanted) {
    const std::string prefix = family.substr(0, family.rfind('.') + 1);
    const auto stem = std::string_view(prefix).substr(0, prefix.size() - 1);
    for (const std::string_view plain_name : feature_names()) {
      const std::string name = prefix + std::string(plain_name);
      const FeatureKind kind = feature_kind(plain_name).value();
      if (const Task* task = is_in_family(name, family)
                                 ? result_for(segment, stem, instrument_for(kind), is_over)
                                 : nullptr) {
        if (const auto feature = std::ranges::find(task->features, kind, &Feature::kind);
            feature != task->features.end()) {
          features[name] = *feature;
        }
      }
    }
  }
  return features;
}

const Analyzer::Task* Analyzer::result_for(const Segment& segment, std::string_view stem,
                                           Instrument instrument, bool is_over) {
  const BeatHints hints = instrument != nullptr ? BeatHints{}
                                                : BeatHints{.meter = segment.awaits_beats->meter,
                                                            .tagged_bpm = segment.tagged_bpm};
  std::string files(hints.meter ? hints.meter->name() : "");
  files += hints.tagged_bpm ? "tagged" : "";
  AudioPaths paths;
  for (const Stem& each : segment.stems) {
    if ((stem.empty() || each.name == stem) && !each.audio->path().empty()) {
      files += fmt::format("\n{} {}", paths.emplace_back(each.audio->path()).string(),
                           each.audio->version());
    }
  }
  const std::pair key{files, reinterpret_cast<std::uintptr_t>(instrument)};
  if (paths.empty() || (is_over && !tasks_.contains(key))) {
    return nullptr;
  }

  std::unique_lock lock(mutex_);
  std::shared_ptr<Task>& task = tasks_[key];
  if (!task) {
    task = std::make_shared<Task>(Task{std::move(paths), instrument, hints});
    Worker& worker = instrument == nullptr ? beat_worker_ : feature_worker_;
    worker.queue.push_back(task);
    if (!worker.thread.joinable()) {
      worker.thread =
          std::jthread([this, &worker](const std::stop_token& stop) { work(worker, stop); });
    }
    changed_.notify_all();
  }
  task->used_in = is_over && !task->done ? task->used_in : plans_;
  changed_.wait(lock, [&] { return task->done || decoding_ == Decoding::in_background; });
  return task->done ? task.get() : nullptr;
}

void Analyzer::work(Worker& worker, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !worker.queue.empty(); }) &&
         !stop.stop_requested()) {
    // The newest first: enrich() adds what is playing last.
    const auto task = std::move(worker.queue.back());
    worker.queue.pop_back();
    lock.unlock();
    try {
      if (const std::stop_token cancelled = task->cancel.get_token(); cancelled.stop_requested()) {
        // It left the plan while it waited.
      } else if (task->instrument != nullptr) {
        task->features = run_measure(task->paths, task->instrument, cancelled);
      } else {
        task->beats = find_beats(task->paths, task->hints, cancelled);
      }
    } catch (const Error& error) {
      spdlog::warn(error.what());
    }
    lock.lock();
    task->done = true;
    if (decoding_ == Decoding::in_background) {
      has_news_ = true;
    }
    changed_.notify_all();
  }
}

}  // namespace beatd
