#include "media/lazy_audio.hpp"

#include <map>
#include <utility>

#include "input/files.hpp"

namespace beatd {
namespace {

/// A file that was changed less long ago may be only half written.
constexpr std::chrono::milliseconds kSettled{500};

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
  remark_ = format.remark.empty() ? "" : file_error(path_, format.remark).what();
  if (format.frames && *format.frames < format.rate.frames(kForever / 2)) {
    length_ = format.rate.duration(*format.frames);
  }
}

std::shared_ptr<const AudioFile> LazyAudio::open_file() const try {
  const std::scoped_lock opening(opening_);
  std::unique_lock lock(mutex_);
  std::shared_ptr<const AudioFile> old = file_;
  const bool is_retry = old || failed_;
  lock.unlock();
  if (old && !old->is_spent()) {
    return old;
  }
  std::error_code missing;
  const auto written_at = std::filesystem::last_write_time(path_, missing);
  if (is_retry && !missing &&
      std::chrono::abs(std::filesystem::file_time_type::clock::now() - written_at) < kSettled) {
    throw file_error(path_, "it is being written");
  }
  auto opened = std::make_shared<const AudioFile>(path_);
  if (decoding_ == Decoding::to_the_end) {
    opened->finish();
  }
  const std::scoped_lock taking(mutex_);
  file_ = opened;
  rate_ = opened->rate();
  failed_ = false;
  return opened;
} catch (const Error& error) {
  const std::scoped_lock lock(mutex_);
  fault_ = std::exchange(failed_, true) ? fault_ : error.what();
  throw;
}

void LazyAudio::wake() const { open_file(); }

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
  const SongTime known = file_ && file_->length() < kForever ? file_->length() : length_;
  // A playlist must get past a file that has gone before its length was known.
  return known == kForever && failed_ && !file_ ? std::chrono::seconds{1} : known;
}

std::string LazyAudio::take_fault() const {
  const std::scoped_lock lock(mutex_);
  return fault_.empty() && file_ ? file_->take_fault() : std::exchange(fault_, {});
}

std::int64_t LazyAudio::scratch_bytes() const {
  const std::scoped_lock lock(mutex_);
  return file_ ? file_->scratch_bytes() : 0;
}

bool LazyAudio::read(FrameCount first, std::span<float> left, std::span<float> right) const {
  return open_file()->read(first, left, right);
}

}  // namespace beatd
