#pragma once

#include "conductor/show.hpp"

namespace beatd {

/// The segments that a player can play: its show, and what has changed in them since it was read.
/// A segment's id is its name, which outlasts edits and reloads. This is the only place that holds
/// the present version of one, and it is cheap to copy.
class Library {
 public:
  struct Revision {
    std::shared_ptr<const Segment> segment;
    /// The scores that the files gave. Each is null unless a command has changed that part.
    std::shared_ptr<const Score> before_cues{};
    std::shared_ptr<const Score> before_grid{};
  };
  using Revisions = std::map<std::string, Revision>;

  Library() = default;
  explicit Library(std::shared_ptr<const Show> show) : show_(std::move(show)) {}

  [[nodiscard]] bool empty() const { return show_ == nullptr; }
  /// Its own segments are as they were read.
  [[nodiscard]] const Show& show() const { return *show_; }
  [[nodiscard]] const Revisions& revisions() const { return *revisions_; }

  /// Throws Error, with the nearest name.
  [[nodiscard]] const std::shared_ptr<const Segment>& segment(const std::string& id) const {
    const auto revised = revisions_->find(id);
    return revised != revisions_->end() ? revised->second.segment
                                        : named(show_->segments, "segment", id);
  }

  /// Puts a new version of a segment in its place. `edited` names the part that a command changed.
  void revise(Segment next, std::shared_ptr<const Score> Revision::* edited = nullptr) {
    const std::string& id = next.name.text();
    auto revisions = std::make_shared<Revisions>(*revisions_);
    Revision& revision = (*revisions)[id];
    if (edited != nullptr && !(revision.*edited)) {
      revision.*edited = segment(id)->score;
    }
    revision.segment = std::make_shared<const Segment>(std::move(next));
    revisions_ = std::move(revisions);
  }

 private:
  std::shared_ptr<const Show> show_;
  std::shared_ptr<const Revisions> revisions_ = std::make_shared<const Revisions>();
};

}  // namespace beatd
