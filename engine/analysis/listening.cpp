#include "analysis/listening.hpp"

#include <spdlog/spdlog.h>

#include "analysis/beat_cache.hpp"
#include "beatd/words/text.hpp"
#include "input/files.hpp"

namespace beatd {

Mixdown::Mixdown(const AudioPaths& paths) {
  for (const auto& path : paths) {
    if (auto decoder = open_decoder(path); decoders_.empty() || decoder->format().rate == rate()) {
      decoders_.push_back(std::move(decoder));
    }
  }
}

std::span<const float> Mixdown::read() {
  constexpr std::size_t kSamples = 16'384;
  sum_.assign(kSamples, 0);
  part_.resize(kSamples);
  FrameCount longest = 0;
  for (const auto& decoder : decoders_) {
    const FrameCount frames = decoder->read(part_);
    std::transform(part_.begin(), part_.begin() + 2 * frames, sum_.begin(), sum_.begin(),
                   std::plus<>{});
    longest = std::max(longest, frames);
  }
  done_ += longest;
  return std::span(sum_).first(2 * static_cast<std::size_t>(longest));
}

double Mixdown::progress() const {
  const FrameCount frames = decoders_.front()->format().frames.value_or(0);
  return frames > 0 ? std::min(1.0, static_cast<double>(done_) / static_cast<double>(frames)) : 0;
}

FoundBeats find_beats(const AudioPaths& paths, const BeatHints& hints,
                      const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kTellEvery{2};
  Mixdown audio(paths);
  const BeatCache cache(paths, hints);
  if (auto known = cache.read()) {
    return *known;
  }
  BeatFinder finder(audio.rate());
  auto tell_at = Clock::now() + kTellEvery / 2;
  for (auto stereo = audio.read(); !stereo.empty(); stereo = audio.read()) {
    if (stop.stop_requested()) {
      return {};
    }
    finder.push(stereo);
    if (Clock::now() > tell_at) {
      tell_at += kTellEvery;
      spdlog::info("listening to {}: {:.0f}%", words::printable(as_utf8(paths.front().filename())),
                   100 * audio.progress());
    }
  }
  FoundBeats found = finder.finish(hints);
  cache.write(found);
  return found;
}

std::string describe(const FoundBeats& found, const BeatHints& hints) {
  const auto timing = found.timing(hints);
  if (!timing) {
    return "no steady beat";
  }
  if (found.follows_tag) {
    return fmt::format(found.is_doubtful()
                           ? fmt::runtime("no beat, so {:.7g} BPM is counted from the first "
                                          "sample; check it with --click")
                           : fmt::runtime("a loop of whole beats at {:.7g} BPM"),
                       *hints.tagged_bpm);
  }
  const TempoMap& tempo = timing->tempo;
  const double first = found.seconds.front();
  const double last = found.seconds.back();
  const double mean = (tempo.quarter_at(song_time(last)) - tempo.quarter_at(song_time(first))) *
                      60 / (last - first);
  return fmt::format("{} in {}, first downbeat at {}; {:.0f}% sure{}",
                     found.steady_bpm ? fmt::format("a steady {:.7g} BPM", tempo.bpm_at({}))
                                      : fmt::format("a moving tempo of about {:.0f} BPM", mean),
                     timing->meters.sections().front().meter.name(),
                     words::format_clock(to_seconds(tempo.time_of({}))), 100 * found.confidence,
                     !found.is_doubtful() ? ""
                     : hints.tagged_bpm   ? ", so check it with --click, or try --ignore-tags"
                                          : ", so check it with --click");
}

}  // namespace beatd
