#pragma once

#include <atomic>

#include "mix/blocks.hpp"
#include "runtime/workers.hpp"

namespace beatd {

/// The audio that is in memory. Workers read it, one for each recording, so a disk that stalls
/// holds up only its own files. A read that fails is tried again. [the engine thread]
class BlockCache {
 public:
  BlockCache(Workers& workers, SampleRate rate) : workers_(workers), rate_(rate) {}

  /// Starts to read those that are missing. Returns whether there is nothing to wait for: each is
  /// here, or has failed.
  bool request(const std::vector<BlockId>& blocks, Frame now);
  /// Gives the reads that have been started since the last call a moment to finish, as reads from
  /// the system's own cache do.
  void wait_briefly();
  /// What has failed is read again at once, and waited for.
  void doubt_failures();
  /// Null if it is not here.
  [[nodiscard]] std::shared_ptr<const Block> find(const BlockId& id) const;
  /// Why it is not here. Empty if it is, or if no read has failed.
  [[nodiscard]] std::string failure_of(const BlockId& id) const;
  /// Whether a read is under way that may soon be done.
  [[nodiscard]] bool is_reading() const;
  /// Drops the blocks that nobody has asked for since then.
  void forget_before(Frame frame);

 private:
  using Audio = std::shared_ptr<const Recording>;
  struct Entry {
    std::shared_ptr<const Block> block;
    Frame wanted_at;
  };
  struct Read {
    std::vector<std::pair<BlockId, std::shared_ptr<const Block>>> blocks;
    std::string failure;
    std::atomic<bool> done{false};  ///< Until then, the two above are the worker's.
    Frame began;
    bool waited_for = false;
  };
  struct Failure {
    std::string cause;
    Frame at;
    bool doubted = false;
  };

  void start(const Audio& audio, const std::shared_ptr<Read>& read);
  void take_finished_reads();

  Workers& workers_;
  SampleRate rate_;
  Frame now_;
  std::map<BlockId, Entry> entries_;
  std::map<Audio, std::shared_ptr<Read>> reads_;
  std::map<Audio, Failure> failures_;
};

}  // namespace beatd
