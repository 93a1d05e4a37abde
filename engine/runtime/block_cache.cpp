#include "runtime/block_cache.hpp"

#include <algorithm>

namespace beatd {
namespace {

/// Well under an audio buffer, since every player's commands wait this long too.
constexpr std::chrono::milliseconds kBriefWait{2};

}  // namespace

bool BlockCache::request(const std::string& player, const std::vector<BlockId>& blocks, Frame now) {
  now_ = now;
  take_finished_reads();
  const auto read = std::make_shared<Read>();
  for (const BlockId& id : blocks) {
    if (const auto entry = entries_.find(id); entry != entries_.end()) {
      entry->second.wanted_at = now;
    } else {
      read->blocks.emplace_back(id, nullptr);
    }
  }
  if (read->blocks.empty()) {
    return true;
  }
  if (reads_.try_emplace(player, read).second) {
    workers_.run([read] {
      for (auto& [id, block] : read->blocks) {
        block = read_block(id);
      }
      read->done = true;
    });
  }
  return false;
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
  for (const auto& [player, read] : reads_) {
    read->waited_for = true;
  }
}

void BlockCache::take_finished_reads() {
  std::erase_if(reads_, [&](const auto& read) {
    if (!read.second->done) {
      return false;
    }
    for (auto& [id, block] : read.second->blocks) {
      if (block) {
        entries_[id] = {std::move(block), now_};
      }
    }
    return true;
  });
}

std::shared_ptr<const Block> BlockCache::find(const BlockId& id) const {
  const auto entry = entries_.find(id);
  return entry != entries_.end() ? entry->second.block : nullptr;
}

void BlockCache::forget_before(Frame frame) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.wanted_at < frame; });
}

}  // namespace beatd
