#include "media/audio_file.hpp"

#include <algorithm>
#include <array>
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
/// Most files show their end at once, and a load can then warn if it comes early.
constexpr std::chrono::milliseconds kEndPatience{30};
constexpr std::chrono::milliseconds kWriteAgainAfter{200};
/// The decoders take each of these for the end of the file.
constexpr std::array kDiskErrors{EIO, ENOTCONN, ESTALE, ENODEV, ENXIO, ETIMEDOUT, ECONNABORTED};

std::string system_message() { return words::lower(std::generic_category().message(errno)); }

}  // namespace

AudioFile::AudioFile(const std::filesystem::path& path)
    : path_(path),
      decoder_(open_decoder(path)),
      format_(decoder_->format()),
      watched_(std::fopen(path.c_str(), "rb")) {
  if (!watched_) {
    throw file_error(path, system_message());
  }
  version_ = platform::version_of(watched_.get());
  std::unique_lock lock(mutex_);
  if (format_.seeks_exactly) {
    decoded_ = format_.frames.value();
    finished_ = !format_.may_end_early || decoded_ == 0;
    if (!finished_) {
      thread_ = std::jthread([this](const std::stop_token& stop) { find_end(stop); });
      progress_.wait_for(lock, kEndPatience, [&] { return finished_; });
    }
  } else {
    scratch_ = platform::open_scratch_file();
    // Without a buffer, a write that fails leaves nothing to come out later.
    if (!scratch_ || std::setvbuf(scratch_.get(), nullptr, _IONBF, 0) != 0) {
      throw file_error(
          path, "cannot make a scratch file to decode into; set TMPDIR (" + system_message() + ")");
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { decode_in_order(stop); });
    const auto can_start = [&] { return finished_ || decoded_ >= rate().frames(kHeadStart); };
    progress_.wait(lock, [&] { return can_start() || !obstacle_.empty(); });
    if (!can_start()) {
      throw Error(obstacle_);
    }
  }
  if (decoded_ == 0) {
    throw file_error(path, "it holds no audio");
  }
}

FrameCount AudioFile::read_from(Decoder& decoder, std::span<float> stereo) const {
  errno = 0;
  const FrameCount frames = decoder.read(stereo);
  if (frames < std::ssize(stereo) / 2 && std::ranges::count(kDiskErrors, errno) > 0) {
    throw file_error(path_, system_message());
  }
  if (platform::version_of(watched_.get()) != version_) {
    throw file_error(path_, "it has been written over");
  }
  return frames;
}

void AudioFile::decode_in_order(const std::stop_token& stop) try {
  std::vector<float> stereo(2 * kDecodeFrames);
  for (bool more = true; more && !stop.stop_requested(); progress_.notify_all()) {
    const FrameCount frames = read_from(*decoder_, stereo);
    while (!write_scratch(std::span(stereo).first(2 * static_cast<std::size_t>(frames)))) {
      const std::string cause =
          "cannot write its decoded audio; set TMPDIR (" + system_message() + ")";
      std::unique_lock lock(mutex_);
      obstacle_ = file_error(path_, cause).what();
      progress_.notify_all();
      if (progress_.wait_for(lock, stop, kWriteAgainAfter, [&] { return stop.stop_requested(); })) {
        return;
      }
    }
    const std::scoped_lock lock(mutex_);
    obstacle_.clear();
    decoded_ += frames;
    more = std::cmp_equal(frames, kDecodeFrames);
    finished_ = !more;
    damage_ = decoder_->damage();
  }
} catch (const Error& error) {
  const std::scoped_lock lock(mutex_);
  obstacle_ = error.what();
  gave_up_ = true;
  progress_.notify_all();
}

bool AudioFile::write_scratch(std::span<const float> stereo) {
  const std::scoped_lock disk(disk_mutex_);
  return platform::seek(scratch_.get(), decoded_ * kFrameBytes) &&
         std::fwrite(stereo.data(), sizeof(float), stereo.size(), scratch_.get()) == stereo.size();
}

void AudioFile::find_end(const std::stop_token& stop) {
  FrameCount end = format_.frames.value();
  try {
    const auto decoder = open_decoder(path_);
    std::vector<float> stereo(2 * kDecodeFrames);
    if (!decoder->seek(end - 1) || decoder->read(stereo) == 0) {
      const auto counter = open_decoder(path_);
      FrameCount counted = 0;
      for (FrameCount frames = 1; frames > 0 && !stop.stop_requested(); counted += frames) {
        frames = read_from(*counter, stereo);
      }
      end = std::min(end, counted);
    }
  } catch (const Error&) {
    end = format_.frames.value();  // The reads will tell of the disk.
  }
  const std::scoped_lock lock(mutex_);
  decoded_ = end;
  finished_ = true;
  progress_.notify_all();
}

void AudioFile::finish() const {
  std::unique_lock lock(mutex_);
  progress_.wait(lock, [&] { return finished_ || !obstacle_.empty(); });
  if (!finished_) {
    throw Error(obstacle_);
  }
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

std::int64_t AudioFile::scratch_bytes() const {
  const SongTime whole = length();
  const std::scoped_lock lock(mutex_);
  return scratch_ ? kFrameBytes * (whole < kForever ? rate().frames(whole) : decoded_) : 0;
}

std::string AudioFile::take_fault() const {
  const std::scoped_lock lock(mutex_);
  const bool is_short = format_.truncated || decoded_ < format_.frames.value_or(0);
  if (!finished_ || (!is_short && damage_.empty()) || std::exchange(fault_told_, true)) {
    return {};
  }
  const std::string end =
      "it plays up to " + words::format_clock(to_seconds(rate().duration(decoded_)));
  return file_error(path_, damage_.empty() ? "the file is truncated or damaged; " + end
                           : is_short      ? damage_ + "; " + end
                                           : damage_)
      .what();
}

FrameCount AudioFile::read_stereo(FrameCount first, std::span<float> stereo) const try {
  const std::scoped_lock disk(disk_mutex_);
  if (scratch_) {
    const std::size_t frames = stereo.size() / 2;
    return platform::seek(scratch_.get(), first * kFrameBytes) &&
                   std::fread(stereo.data(), kFrameBytes, frames, scratch_.get()) == frames
               ? static_cast<FrameCount>(frames)
               : throw file_error(path_, "its decoded audio cannot be read back");
  }
  const bool in_place = std::exchange(decoder_at_, -1) == first || decoder_->seek(first);
  const FrameCount frames = read_from(*decoder_, stereo.first(in_place ? stereo.size() : 0));
  decoder_at_ = frames == std::ssize(stereo) / 2 ? first + frames : -1;
  return frames;
} catch (const Error&) {
  spent_ = true;
  throw;
}

bool AudioFile::read(FrameCount first, std::span<float> left, std::span<float> right) const {
  std::unique_lock lock(mutex_);
  if (scratch_ && !finished_ && first + std::ssize(left) > decoded_) {
    spent_ = gave_up_;
    return obstacle_.empty() ? false : throw Error(obstacle_);
  }
  const auto wanted = std::clamp<FrameCount>(decoded_ - first, 0, std::ssize(left));
  lock.unlock();

  std::vector<float> stereo(2 * left.size());
  if (wanted > 0 &&
      read_stereo(first, std::span(stereo).first(2 * static_cast<std::size_t>(wanted))) < wanted) {
    throw file_error(path_, "a part of its audio is damaged");
  }
  for (std::size_t frame = 0; frame < left.size(); ++frame) {
    left[frame] = stereo[2 * frame];
    right[frame] = stereo[2 * frame + 1];
  }
  return true;
}

}  // namespace beatd
