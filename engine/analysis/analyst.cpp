#include "analysis/analyst.hpp"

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

/// Of one stem, or of all if the name is empty.
AudioPaths paths_of(const Segment& segment, std::string_view stem = {}) {
  AudioPaths paths;
  for (const Stem& each : segment.stems) {
    if ((stem.empty() || each.name == stem) && !each.audio->path().empty()) {
      paths.emplace_back(each.audio->path());
    }
  }
  return paths;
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
    features.push_back(std::make_shared<const Feature>(std::move(feature)));
  }
  return features;
}

}  // namespace

void Analyst::want(std::set<std::string> names) {
  const std::scoped_lock lock(mutex_);
  if (names != wanted_) {
    wanted_ = std::move(names);
    has_news_ = true;
  }
}

void Analyst::enrich(Plan& plan) {
  std::unique_lock lock(mutex_);
  has_news_ = false;
  ++plans_;
  const std::set<std::string> wanted = wanted_;
  lock.unlock();
  // A score that has not changed stays the same object, so that it is not encoded and sent again.
  auto earlier = std::exchange(enriched_, {});
  for (Player& player : plan.players) {
    for (Voice& voice : player.voices) {
      look_for_beats(player.name, voice.segment);
      Enriched& entry = enriched_[voice.segment.get()];
      if (!entry.plain) {
        entry = earlier.contains(voice.segment.get()) ? earlier[voice.segment.get()]
                                                      : Enriched{voice.segment, voice.segment};
        if (Features features = features_of(*entry.plain, wanted);
            features != entry.rich->score->features) {
          auto segment = std::make_shared<Segment>(*entry.plain);
          auto score = std::make_shared<Score>(*segment->score);
          score->features = std::move(features);
          segment->score = std::move(score);
          entry.rich = std::move(segment);
        }
      }
      voice.segment = entry.rich;
    }
  }
  std::erase_if(told_, [&](const auto& told) { return !enriched_.contains(told.second.get()); });
  if (lock.lock(); results_.size() > kResultsKept) {
    const auto oldest = std::ranges::min_element(
        results_, {}, [](const auto& entry) { return entry.second->used_at; });
    if (oldest->second->used_at < plans_) {
      results_.erase(oldest);
    }
  }
}

Features Analyst::features_of(const Segment& segment, const std::set<std::string>& wanted) {
  Features features;
  for (const std::string& family : wanted) {
    const std::string prefix = family.substr(0, family.rfind('.') + 1);
    const AudioPaths paths =
        paths_of(segment, std::string_view(prefix).substr(0, prefix.size() - 1));
    for (const std::string_view plain_name : feature_names()) {
      const std::string name = prefix + std::string(plain_name);
      const FeatureKind kind = feature_kind(plain_name).value();
      if (const Result* result = !paths.empty() && Selector{.name = family}.matches_name(name)
                                     ? result_for(paths, instrument_for(kind))
                                     : nullptr) {
        if (const auto feature = std::ranges::find(result->features, kind, &Feature::kind);
            feature != result->features.end()) {
          features[name] = *feature;
        }
      }
    }
  }
  return features;
}

void Analyst::look_for_beats(const std::string& player,
                             const std::shared_ptr<const Segment>& segment) {
  if (!segment->awaits_beats || told_.contains({player, segment})) {
    return;
  }
  const BeatHints hints{.meter = segment->awaits_beats->meter};
  if (const Result* result = result_for(paths_of(*segment), nullptr, hints)) {
    told_.emplace(player, segment);
    discoveries_.push_back({player, segment->name.text(), result->beats.timing(hints),
                            describe(result->beats, hints)});
  }
}

const Analyst::Result* Analyst::result_for(const AudioPaths& paths, Instrument instrument,
                                           const BeatHints& hints) {
  std::string files(hints.meter ? hints.meter->name() : "");
  for (const auto& path : paths) {
    std::error_code missing;
    files +=
        fmt::format("\n{} {}", path.string(),
                    std::filesystem::last_write_time(path, missing).time_since_epoch().count());
  }
  std::unique_lock lock(mutex_);
  std::shared_ptr<Result>& result = results_[{files, reinterpret_cast<std::uintptr_t>(instrument)}];
  if (!result) {
    result = std::make_shared<Result>();
    queue_.emplace_back([=, this](const std::stop_token& stop) {
      Result found{.done = true};
      try {
        instrument != nullptr ? void(found.features = run_measure(paths, instrument, stop))
                              : void(found.beats = find_beats(paths, hints, stop));
      } catch (const Error& error) {
        spdlog::warn(error.what());
      }
      const std::scoped_lock finishing(mutex_);
      found.used_at = result->used_at;
      *result = std::move(found);
      has_news_ = decoding_ == Decoding::in_background;
      queued_.notify_all();
    });
    if (!thread_.joinable()) {
      thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
    }
    queued_.notify_all();
  }
  result->used_at = plans_;
  queued_.wait(lock, [&] { return result->done || decoding_ == Decoding::in_background; });
  return result->done ? result.get() : nullptr;
}

void Analyst::work(const std::stop_token& stop) {
  for (std::unique_lock lock(mutex_);
       queued_.wait(lock, stop, [&] { return !queue_.empty(); }) && !stop.stop_requested();
       lock.lock()) {
    // The newest first: after several skips through a playlist, that is the song that is playing.
    const auto job = std::move(queue_.back());
    queue_.pop_back();
    lock.unlock();
    job(stop);
  }
}

}  // namespace beatd
