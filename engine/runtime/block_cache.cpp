#include "runtime/block_cache.hpp"

#include <algorithm>

#include "beatd/error.hpp"

namespace beatd {
namespace {

/// Well under an audio buffer, since every player's commands wait this long too.
constexpr std::chrono::milliseconds kBriefWait{2};
constexpr std::chrono::milliseconds kReadAgainAfter{200};
/// A read that takes longer is not worth looking at each millisecond.
constexpr std::chrono::milliseconds kStalledRead{200};
constexpr std::chrono::seconds kFailureKeptFor{2};

}  // namespace

bool BlockCache::request(const std::vector<BlockId>& blocks, Frame now) {
  now_ = now;
  take_finished_reads();
  std::map<Audio, std::shared_ptr<Read>> needed;
  for (const BlockId& id : blocks) {
    if (const auto entry = entries_.find(id); entry != entries_.end()) {
      entry->second.wanted_at = now;
    } else {
      auto& read = needed[id.audio];
      read = read ? read : std::make_shared<Read>();
      read->blocks.emplace_back(id, nullptr);
    }
  }
  bool is_settled = true;
  for (const auto& [audio, read] : needed) {
    const auto failure = failures_.find(audio);
    const bool has_failed = failure != failures_.end() && !failure->second.doubted;
    is_settled = is_settled && has_failed;
    if (!reads_.contains(audio) &&
        (!has_failed || now - failure->second.at >= rate_.frames(kReadAgainAfter))) {
      start(audio, read);
    }
  }
  return is_settled;
}

void BlockCache::start(const Audio& audio, const std::shared_ptr<Read>& read) {
  read->began = now_;
  reads_[audio] = read;
  workers_.run([read] {
    for (auto& [id, block] : read->blocks) {
      try {
        block = read_block(id);
      } catch (const Error& error) {
        read->failure = error.what();
      }
    }
    read->done = true;
  });
}

void BlockCache::wait_briefly() {
  if (reads_.empty()) {
    return;
  }
  workers_.wait(kBriefWait, [&] {
    return std::ranges::all_of(
        reads_, [](const auto& read) { return read.second->done || read.second->waited_for; });
  });
  take_finished_reads();
  for (const auto& [audio, read] : reads_) {
    read->waited_for = true;
  }
}

void BlockCache::doubt_failures() {
  for (auto& [audio, failure] : failures_) {
    failure.doubted = true;
  }
}

void BlockCache::take_finished_reads() {
  std::erase_if(reads_, [&](const auto& entry) {
    const auto& [audio, read] = entry;
    if (!read->done) {
      return false;
    }
    for (auto& [id, block] : read->blocks) {
      if (block) {
        entries_[id] = {std::move(block), now_};
      }
    }
    if (read->failure.empty()) {
      failures_.erase(audio);
    } else {
      failures_[audio] = {read->failure, now_};
    }
    return true;
  });
}

std::shared_ptr<const Block> BlockCache::find(const BlockId& id) const {
  const auto entry = entries_.find(id);
  return entry != entries_.end() ? entry->second.block : nullptr;
}

std::string BlockCache::failure_of(const BlockId& id) const {
  const auto failure = failures_.find(id.audio);
  return failure != failures_.end() && !find(id) ? failure->second.cause : "";
}

bool BlockCache::is_reading() const {
  return std::ranges::any_of(reads_, [&](const auto& read) {
    return now_ - read.second->began < rate_.frames(kStalledRead);
  });
}

void BlockCache::forget_before(Frame frame) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.wanted_at < frame; });
  std::erase_if(failures_, [&](const auto& failure) {
    return frame - failure.second.at > rate_.frames(kFailureKeptFor);
  });
}

}  // namespace beatd
