#include "beatd/feature.hpp"

#include <algorithm>
#include <array>

namespace beatd {
namespace {

constexpr std::array<std::string_view, 12> kFeatureNames{
    "loudness",   "envelope", "bands", "timbre", "onset/low", "onset/mid",
    "onset/high", "pitch",    "note",  "chroma", "chord",     "key"};

long pitch_class(double semitones) { return (std::lround(semitones) % 12 + 12) % 12; }

std::string pitch_name(double semitones) {
  constexpr std::array kNames{"C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"};
  return kNames.at(static_cast<std::size_t>(pitch_class(semitones)));
}

}  // namespace

std::span<const std::string_view> feature_names() { return kFeatureNames; }

std::optional<FeatureKind> feature_kind(std::string_view name) {
  const auto* found = std::ranges::find(kFeatureNames, name.substr(name.rfind('.') + 1));
  return found != kFeatureNames.end()
             ? std::optional(static_cast<FeatureKind>(found - kFeatureNames.begin()))
             : std::nullopt;
}

std::shared_ptr<const Feature> Feature::finished(Feature feature) {
  Hasher hasher(kFeatureNames.at(static_cast<std::size_t>(feature.kind)));
  hasher.add(feature.per_second);
  for (const float value : feature.values) {
    hasher.add(double{value});
  }
  for (const SongTime time : feature.times) {
    hasher.add(time.count());
  }
  feature.hash = hasher.hash();
  return std::make_shared<const Feature>(std::move(feature));
}

SongTime Feature::time_of(std::size_t row) const {
  return per_second > 0 ? song_time(static_cast<double>(row) / per_second) : times[row];
}

std::size_t Feature::row_from(SongTime time) const {
  std::size_t first = 0;
  for (std::size_t end = rows(); first < end;) {
    const std::size_t middle = (first + end) / 2;
    time_of(middle) < time ? first = middle + 1 : end = middle;
  }
  return first;
}

Reading Feature::read(std::size_t row, double speed) const {
  const auto stored = std::span(values).subspan(row * width, width);
  Reading reading{{stored.begin(), stored.end()}};
  float& first = reading.values.front();
  const auto semitones = static_cast<float>(12 * std::log2(speed));
  if (kind == FeatureKind::pitch || kind == FeatureKind::timbre) {
    first *= static_cast<float>(speed);
  } else if (kind == FeatureKind::note) {
    first += semitones;
    reading.values.back() /= static_cast<float>(speed);
    reading.label = pitch_name(first) + std::to_string(std::lround(first) / 12 - 1);
  } else if (kind == FeatureKind::chroma) {
    std::ranges::rotate(reading.values,
                        reading.values.end() - pitch_class(semitones) % std::ssize(stored));
  } else if (holds()) {
    reading.label =
        first < 0 ? "N" : pitch_name(first + semitones) + (reading.values.back() > 0 ? "m" : "");
    first = first < 0 ? first : static_cast<float>(pitch_class(first + semitones));
  }
  return reading;
}

std::optional<Reading> Feature::read_at(SongTime time, double speed) const {
  const std::size_t after =
      row_from(time + (per_second > 0 ? song_time(0.5 / per_second) : SongTime{1}));
  if (after == 0 || (kind == FeatureKind::note &&
                     to_seconds(time - time_of(after - 1)) > values[after * width - 1])) {
    return std::nullopt;
  }
  return read(after - 1, speed);
}

}  // namespace beatd
