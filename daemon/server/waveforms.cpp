#include "server/waveforms.hpp"

#include "beatd/error.hpp"
#include "media/decoder.hpp"

namespace beatd {
namespace {

constexpr std::size_t kWaveformsKept = 16;
constexpr std::size_t kMostPeaks = 200'000;

void add_peaks(Decoder& decoder, double per_second, std::vector<float>& peaks,
               const std::stop_token& stop) {
  const double frames_each = decoder.format().rate.hertz / per_second;
  std::vector<float> stereo;
  FrameCount done = 0;
  for (std::size_t index = 0; index < 2 * kMostPeaks && !stop.stop_requested(); ++index) {
    const FrameCount wanted = std::llround(frames_each * static_cast<double>(index + 1)) - done;
    stereo.assign(2 * static_cast<std::size_t>(wanted), 0);
    if (decoder.read(stereo) == 0) {
      return;
    }
    done += wanted;
    const auto [lowest, highest] = std::ranges::minmax(stereo);
    peaks.resize(std::max(peaks.size(), index + 1));
    peaks[index] += std::max(highest, -lowest);
  }
}

Waveform outline(const std::stop_token& stop, const std::vector<std::string>& paths,
                 double seconds) {
  Waveform waveform;
  waveform.per_second = std::min(waveform.per_second, kMostPeaks / std::max(seconds, 1.0));
  std::vector<float> peaks;
  for (const std::string& path : paths) {
    try {
      add_peaks(*open_decoder(path), waveform.per_second, peaks, stop);
    } catch (const Error&) {
      // Ignored: the file has gone since it was loaded, and is drawn as silence.
    }
  }
  for (const float peak : peaks) {
    waveform.peaks += static_cast<char>(std::lround(std::min(peak, 1.0F) * 255));
  }
  waveform.id = hash_of(waveform.peaks);
  return waveform;
}

}  // namespace

const Waveform* Waveforms::find(const Segment& segment) {
  std::vector<std::string> paths;
  std::string files;
  for (const Stem& stem : segment.stems) {
    files += paths.emplace_back(stem.audio->path()) + '\n' + std::to_string(stem.audio->version());
  }
  const auto ready = [](const Entry& entry) {
    return entry.waveform.wait_for(std::chrono::seconds{0}) == std::future_status::ready;
  };
  if (const auto entry = std::ranges::find(entries_, files, &Entry::files);
      entry != entries_.end()) {
    return ready(*entry) ? &entry->waveform.get() : nullptr;
  }
  if (!paths.empty() && (entries_.empty() || ready(entries_.front()))) {
    std::packaged_task<Waveform(std::stop_token, std::vector<std::string>, double)> task(outline);
    auto waveform = task.get_future().share();
    entries_.push_front({files, std::move(waveform),
                         std::jthread(std::move(task), paths,
                                      segment.length < kForever ? to_seconds(segment.length) : 0)});
    if (entries_.size() > kWaveformsKept) {
      entries_.pop_back();
    }
  }
  return nullptr;
}

}  // namespace beatd
