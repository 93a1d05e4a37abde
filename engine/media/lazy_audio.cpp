#include "media/lazy_audio.hpp"

#include <map>
#include <utility>

#include "input/files.hpp"

namespace beatd {
namespace {

struct Registry {
  using Key = std::tuple<std::string, std::int64_t, Decoding>;

  std::mutex mutex;
  std::map<Key, std::weak_ptr<const LazyAudio>> opened;
  std::size_t sweep_at = 0;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace

bool LazyAudio::in_use(const std::filesystem::path& path) {
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().opened, [&](const auto& entry) {
    std::error_code missing;
    return !entry.second.expired() &&
           std::filesystem::equivalent(path, std::get<0>(entry.first), missing);
  });
}

std::shared_ptr<const LazyAudio> LazyAudio::open(const std::filesystem::path& path,
                                                 Decoding decoding) {
  auto& [mutex, opened, sweep_at] = registry();
  check_readable(path);
  Hasher hasher("file");
  hasher.add(
      static_cast<std::int64_t>(std::filesystem::last_write_time(path).time_since_epoch().count()));
  hasher.add(static_cast<std::uint64_t>(std::filesystem::file_size(path)));
  const auto version = static_cast<std::int64_t>(hasher.hash());
  const Registry::Key key{std::filesystem::canonical(path), version, decoding};

  std::unique_lock lock(mutex);
  if (opened.size() > sweep_at) {
    std::erase_if(opened, [](const auto& entry) { return entry.second.expired(); });
    sweep_at = 2 * opened.size();
  }
  if (auto known = opened[key].lock()) {
    return known;
  }
  lock.unlock();  // One slow disk must not hold up the files on another.
  auto audio = std::make_shared<const LazyAudio>(path, version, decoding);
  lock.lock();
  opened[key] = audio;
  return audio;
}

LazyAudio::LazyAudio(std::filesystem::path path, std::int64_t version, Decoding decoding)
    : path_(std::move(path)), version_(version), decoding_(decoding) {
  const AudioFormat format = open_decoder(path_)->format();
  if (format.frames == 0) {
    throw file_error(path_, "it holds no audio");
  }
  rate_ = format.rate;
  if (format.frames && *format.frames < rate_.frames(kForever / 2)) {
    length_ = rate_.duration(*format.frames);
  }
}

void LazyAudio::wake_or_throw() const {
  const std::scoped_lock opening(opening_);
  if (const std::scoped_lock lock(mutex_); file_) {
    return;
  }
  auto opened = std::make_shared<const AudioFile>(path_);
  if (decoding_ == Decoding::to_the_end) {
    opened->finish();
  }
  const std::scoped_lock lock(mutex_);
  file_ = std::move(opened);
  failed_ = false;
}

void LazyAudio::wake() const try {
  if (const std::scoped_lock lock(mutex_); failed_) {
    return;
  }
  wake_or_throw();
} catch (const Error& error) {
  // It has gone since the show was checked. The show keeps its time, in silence.
  const std::scoped_lock lock(mutex_);
  fault_ = error.what();
  failed_ = true;
  length_ = length_ == kForever ? std::chrono::seconds{1} : length_;
}

void LazyAudio::rest() const {
  std::shared_ptr<const AudioFile>
      closing;  // It outlives the lock, since closing can take a while.
  const std::scoped_lock lock(mutex_);
  closing.swap(file_);
  if (closing && closing->length() < kForever) {
    length_ = closing->length();
  }
  failed_ = false;
}

SongTime LazyAudio::length() const {
  const std::scoped_lock lock(mutex_);
  return file_ && file_->length() < kForever ? file_->length() : length_;
}

std::string LazyAudio::take_fault() const {
  const std::scoped_lock lock(mutex_);
  return file_ ? file_->take_fault() : std::exchange(fault_, {});
}

bool LazyAudio::read(FrameCount first, std::span<float> left, std::span<float> right) const {
  wake();
  std::unique_lock lock(mutex_);
  if (const auto open = file_) {
    lock.unlock();
    return open->read(first, left, right);
  }
  std::ranges::fill(left, 0.0F);
  std::ranges::fill(right, 0.0F);
  return failed_;
}

}  // namespace beatd
