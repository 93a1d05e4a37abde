#pragma once

#include <atomic>

#include "mix/blocks.hpp"
#include "runtime/workers.hpp"

namespace beatd {

/// The audio that is in memory. Workers read it, one for each player, so a disk that stalls holds
/// up only the players that use it. [the engine thread]
class BlockCache {
 public:
  explicit BlockCache(Workers& workers) : workers_(workers) {}

  /// Starts to read those that are missing. Returns whether all are here.
  bool request(const std::string& player, const std::vector<BlockId>& blocks, Frame now);
  /// Gives the reads that have been started since the last call a moment to finish, as reads from
  /// the system's own cache do.
  void wait_briefly();
  /// Null if it is not here.
  [[nodiscard]] std::shared_ptr<const Block> find(const BlockId& id) const;
  [[nodiscard]] bool is_reading() const { return !reads_.empty(); }
  /// Drops the blocks that nobody has asked for since then.
  void forget_before(Frame frame);

 private:
  struct Entry {
    std::shared_ptr<const Block> block;
    Frame wanted_at;
  };
  struct Read {
    std::vector<std::pair<BlockId, std::shared_ptr<const Block>>> blocks;
    std::atomic<bool> done{false};  ///< Until then, `blocks` is the worker's.
    bool waited_for = false;
  };

  void take_finished_reads();

  Workers& workers_;
  Frame now_;
  std::map<BlockId, Entry> entries_;
  std::map<std::string, std::shared_ptr<Read>> reads_;  ///< By player.
};

}  // namespace beatd
