#include "media/audio_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "beatd/words/text.hpp"
#include "input/files.hpp"

namespace beatd {
namespace {

constexpr std::size_t kDecodeFrames = 8192;
constexpr std::int64_t kFrameBytes = 2 * sizeof(float);
/// Decoded before the file counts as open: enough to start on, at any speed.
constexpr std::chrono::seconds kHeadStart{2};

std::string system_message() { return std::generic_category().message(errno); }

}  // namespace

AudioFile::AudioFile(const std::filesystem::path& path)
    : path_(path), decoder_(open_decoder(path)), format_(decoder_->format()) {
  if (format_.seeks_exactly) {
    decoded_ = format_.frames.value();
    finished_ = true;
  } else {
    scratch_ = platform::open_scratch_file();
    if (!scratch_) {
      throw file_error(
          path, "cannot make a scratch file to decode into; set TMPDIR (" + system_message() + ")");
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { decode_in_order(stop); });
  }
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [&] { return finished_ || decoded_ >= rate().frames(kHeadStart); });
  if (decoded_ == 0) {
    throw file_error(path, fault_.empty() ? "it holds no audio" : fault_);
  }
}

void AudioFile::decode_in_order(const std::stop_token& stop) {
  std::vector<float> stereo(2 * kDecodeFrames);
  for (bool more = true; more; progress_.notify_all()) {
    const auto frames = static_cast<std::size_t>(decoder_->read(stereo));
    std::unique_lock disk(disk_mutex_);
    const bool written =
        platform::seek(scratch_.get(), decoded_ * kFrameBytes) &&
        std::fwrite(stereo.data(), kFrameBytes, frames, scratch_.get()) == frames &&
        std::fflush(scratch_.get()) == 0;
    if (!written) {
      note_fault("cannot write its decoded audio; set TMPDIR (" + system_message() + ")");
    }
    disk.unlock();
    const std::scoped_lock lock(mutex_);
    decoded_ += written ? static_cast<FrameCount>(frames) : 0;
    more = frames == kDecodeFrames && written && !stop.stop_requested();
    finished_ = !more;
  }
}

void AudioFile::note_fault(std::string cause) const {
  const std::scoped_lock lock(mutex_);
  if (fault_.empty()) {
    fault_ = std::move(cause);
  }
}

void AudioFile::finish() const {
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [&] { return finished_; });
}

SongTime AudioFile::length() const {
  const std::scoped_lock lock(mutex_);
  if (finished_) {
    return rate().duration(decoded_);
  }
  const FrameCount stated = format_.frames.value_or(0);
  const bool believable = stated >= decoded_ && stated < rate().frames(kForever / 2);
  return believable ? rate().duration(stated) : kForever;
}

std::string AudioFile::take_fault() const {
  const std::scoped_lock lock(mutex_);
  std::string cause = fault_;
  if (cause.empty() && finished_ && (format_.truncated || decoded_ < format_.frames.value_or(0))) {
    cause = "the file is truncated or damaged; it plays up to " +
            words::format_clock(to_seconds(rate().duration(decoded_)));
  }
  return cause.empty() || std::exchange(fault_told_, true) ? "" : file_error(path_, cause).what();
}

FrameCount AudioFile::read_stereo(FrameCount first, std::span<float> stereo) const {
  if (scratch_) {
    return platform::seek(scratch_.get(), first * kFrameBytes)
               ? static_cast<FrameCount>(
                     std::fread(stereo.data(), kFrameBytes, stereo.size() / 2, scratch_.get()))
               : 0;
  }
  const FrameCount frames =
      decoder_at_ == first || decoder_->seek(first) ? decoder_->read(stereo) : 0;
  decoder_at_ = frames == std::ssize(stereo) / 2 ? first + frames : -1;
  return frames;
}

bool AudioFile::read(FrameCount first, std::span<float> left, std::span<float> right) const {
  std::unique_lock lock(mutex_);
  if (!finished_ && first + std::ssize(left) > decoded_) {
    return false;
  }
  const auto wanted = std::clamp<FrameCount>(decoded_ - first, 0, std::ssize(left));
  lock.unlock();

  std::vector<float> stereo(2 * left.size());
  if (const std::scoped_lock disk(disk_mutex_);
      wanted > 0 &&
      read_stereo(first, std::span(stereo).first(2 * static_cast<std::size_t>(wanted))) < wanted) {
    note_fault("the audio near " + words::format_clock(to_seconds(rate().duration(first))) +
               " cannot be read; silence plays there");
  }
  for (std::size_t frame = 0; frame < left.size(); ++frame) {
    left[frame] = stereo[2 * frame];
    right[frame] = stereo[2 * frame + 1];
  }
  return true;
}

}  // namespace beatd
