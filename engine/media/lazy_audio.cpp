#include "media/lazy_audio.hpp"

#include <map>
#include <utility>

#include "input/files.hpp"

namespace beatd {
namespace {

struct Registry {
  using Key = std::tuple<std::string, std::filesystem::file_time_type, Decoding>;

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
  const Registry::Key key{std::filesystem::canonical(path), std::filesystem::last_write_time(path),
                          decoding};
  const std::scoped_lock lock(mutex);
  if (opened.size() > sweep_at) {
    std::erase_if(opened, [](const auto& entry) { return entry.second.expired(); });
    sweep_at = 2 * opened.size();
  }
  auto audio = opened[key].lock();
  if (!audio) {
    opened[key] = audio = std::make_shared<const LazyAudio>(path, decoding);
  }
  return audio;
}

LazyAudio::LazyAudio(std::filesystem::path path, Decoding decoding)
    : path_(std::move(path)), decoding_(decoding) {
  const AudioFormat format = open_decoder(path_)->format();
  if (format.frames == 0) {
    throw file_error(path_, "it holds no audio");
  }
  rate_ = format.rate;
  opens_at_once_ = format.seeks_exactly || decoding == Decoding::to_the_end;
  if (format.frames && *format.frames < rate_.frames(kForever / 2)) {
    length_ = rate_.duration(*format.frames);
  }
}

void LazyAudio::wake() const {
  const std::scoped_lock lock(mutex_);
  if (!file_ && !failed_ && !opening_.valid()) {
    opening_ = std::async(std::launch::async, [path = path_, decoding = decoding_] {
      auto opened = std::make_unique<AudioFile>(path);
      if (decoding == Decoding::to_the_end) {
        opened->finish();
      }
      return opened;
    });
  }
}

void LazyAudio::rest() const {
  const std::scoped_lock lock(mutex_);
  if (const AudioFile* open = file(false)) {
    length_ = open->length();
  }
  file_.reset();
  failed_ = false;
}

const AudioFile* LazyAudio::file(bool wait) const {
  if (opening_.valid() &&
      (wait || opening_.wait_for(std::chrono::seconds{0}) == std::future_status::ready)) {
    try {
      file_ = opening_.get();
    } catch (const Error& error) {
      // It has gone since the show was checked. The show keeps its time, in silence.
      fault_ = error.what();
      failed_ = true;
      length_ = length_ == kForever ? std::chrono::seconds{1} : length_;
    }
  }
  return file_.get();
}

SongTime LazyAudio::length() const {
  const std::scoped_lock lock(mutex_);
  const AudioFile* open = file(decoding_ == Decoding::to_the_end);
  return open != nullptr && open->length() < kForever ? open->length() : length_;
}

std::string LazyAudio::take_fault() const {
  const std::scoped_lock lock(mutex_);
  return file_ ? file_->take_fault() : std::exchange(fault_, {});
}

bool LazyAudio::read(FrameCount first, std::span<float> left, std::span<float> right) const {
  wake();
  const std::scoped_lock lock(mutex_);
  if (const AudioFile* open = file(opens_at_once_)) {
    return open->read(first, left, right);
  }
  std::ranges::fill(left, 0.0F);
  std::ranges::fill(right, 0.0F);
  return failed_;
}

}  // namespace beatd
