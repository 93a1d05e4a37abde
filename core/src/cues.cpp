#include "beatd/cues.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace beatd {
namespace {

/// An edit copies one block and the list of all blocks. At a million cues those cost about the
/// same.
constexpr std::size_t kBlockCues = 512;

void sort_by_time(std::vector<Cue>& cues) {
  if (!std::ranges::is_sorted(cues, {}, &Cue::time)) {
    std::ranges::stable_sort(cues, {}, &Cue::time);
  }
}

Hash family_hash(std::string_view name) { return hash_of(name.substr(0, name.find('/'))); }

/// In blocks of equal size, so that a block that overflows leaves no tiny one behind.
void append_blocks(CueBlock::Cues cues, CueList::Blocks& blocks) {
  const std::size_t count = (cues.size() + kBlockCues - 1) / kBlockCues;
  const auto cut = [&](std::size_t block) {
    return std::make_move_iterator(cues.data() + cues.size() * block / count);
  };
  for (std::size_t block = 0; block < count; ++block) {
    blocks.push_back(std::make_shared<const CueBlock>(CueBlock::Cues(cut(block), cut(block + 1))));
  }
}

CueList::Blocks blocks_of(std::vector<Cue> cues) {
  sort_by_time(cues);
  const auto stored = std::make_shared<const std::vector<Cue>>(std::move(cues));
  CueBlock::Cues shared;
  shared.reserve(stored->size());
  for (const Cue& cue : *stored) {
    shared.emplace_back(stored, &cue);
  }
  CueList::Blocks blocks;
  append_blocks(std::move(shared), blocks);
  return blocks;
}

/// Calls `visit` with each cue of `list` that is in a block which `other` does not share.
template <class Visit>
void for_each_unshared(const CueList& list, const CueList& other, Visit visit) {
  std::unordered_set<Hash> shared;
  for (const auto& block : other.blocks()) {
    shared.insert(block->hash());
  }
  for (const auto& block : list.blocks()) {
    if (!shared.contains(block->hash())) {
      std::ranges::for_each(block->cues(), [&](const auto& cue) { visit(*cue); });
    }
  }
}

}  // namespace

CueBlock::CueBlock(Cues cues) : cues_(std::move(cues)) {
  Hasher hasher("cues");
  for (const auto& cue : cues_) {
    hasher.add(cue->name);
    hasher.add(cue->time.count());
    hasher.add(cue->duration.count());
    hasher.add(cue->id);
    for (const auto& [key, value] : cue->payload) {
      hasher.add(key);
      hasher.add(value);
    }
    families_.set(family_hash(cue->name) % families_.size());
    if (cue->duration > SongTime::zero()) {
      latest_end_ = std::max(latest_end_, cue->end());
    }
  }
  hash_ = hasher.hash();
}

bool CueBlock::may_hold(std::string_view family) const {
  return family.empty() || families_[family_hash(family) % families_.size()];
}

CueList::Iterator& CueList::Iterator::operator++() {
  if (++offset == (*block)->cues().size()) {
    *this = {block + 1, 0};
  }
  return *this;
}

CueList::Iterator CueList::Iterator::operator++(int) {
  const Iterator before = *this;
  ++*this;
  return before;
}

std::size_t CueList::Range::size() const {
  std::size_t count = last.offset;
  for (const auto* block = first.block; block != last.block; ++block) {
    count += (*block)->cues().size();
  }
  return count - first.offset;
}

const Cue& CueList::Range::operator[](std::size_t index) const {
  Iterator at{first.block, first.offset + index};
  for (; at.offset >= (*at.block)->cues().size(); ++at.block) {
    at.offset -= (*at.block)->cues().size();
  }
  return *at;
}

CueList::CueList(std::vector<Cue> cues) : CueList(blocks_of(std::move(cues))) {}

CueList::CueList(Blocks blocks) {
  Index index{std::move(blocks)};
  Hasher hasher("blocks");
  SongTime latest_end = -kForever;
  index.latest_ends.reserve(index.blocks.size());
  for (const auto& block : index.blocks) {
    hasher.add(block->hash());
    index.latest_ends.push_back(latest_end = std::max(latest_end, block->latest_end()));
  }
  index.hash = hasher.hash();
  index_ = std::make_shared<const Index>(std::move(index));
}

CueList CueList::numbered(std::vector<Cue> cues) {
  sort_by_time(cues);
  std::int64_t id = 0;
  for (auto& cue : cues) {
    cue.id = id++;
  }
  return CueList{std::move(cues)};
}

CueList::Range CueList::all() const {
  return {{blocks().data()}, {blocks().data() + blocks().size()}};
}

CueList::Iterator CueList::first_from(SongTime time) const {
  const auto block = std::ranges::lower_bound(
      blocks(), time, {}, [](const auto& each) { return each->cues().back()->time; });
  if (block == blocks().end()) {
    return all().end();
  }
  const CueBlock::Cues& cues = (*block)->cues();
  return {&*block, static_cast<std::size_t>(std::ranges::lower_bound(cues, time, {}, &Cue::time) -
                                            cues.begin())};
}

CueList::Range CueList::starting(SongTime from, SongTime to) const {
  return {first_from(from), first_from(std::max(from, to))};
}

std::vector<const Cue*> CueList::starting(SongTime from, SongTime to,
                                          std::string_view family) const {
  std::vector<const Cue*> found;
  for (auto [cue, end] = starting(from, to); cue < end;) {
    if (cue.offset == 0 && !(*cue.block)->may_hold(family)) {
      ++cue.block;
    } else if (const Cue& each = *cue++; is_in_family(each.name, family)) {
      found.push_back(&each);
    }
  }
  return found;
}

std::vector<const Cue*> CueList::spans_touching(SongTime from, SongTime to) const {
  std::vector<const Cue*> found;
  const auto& ends = index_->latest_ends;
  for (auto block = blocks().begin() + (std::ranges::lower_bound(ends, from) - ends.begin());
       block != blocks().end() && (*block)->cues().front()->time < to; ++block) {
    if ((*block)->latest_end() < from) {
      continue;
    }
    for (const auto& cue : (*block)->cues()) {
      if (cue->duration > SongTime::zero() && cue->time < to && cue->end() >= from) {
        found.push_back(cue.get());
      }
    }
  }
  return found;
}

const Cue* CueList::find(std::string_view name) const {
  for (const auto& block : blocks()) {
    const CueBlock::Cues& cues = block->cues();
    if (const auto cue =
            block->may_hold(name) ? std::ranges::find(cues, name, &Cue::name) : cues.end();
        cue != cues.end()) {
      return cue->get();
    }
  }
  return nullptr;
}

std::vector<const Cue*> CueList::added_since(const CueList& earlier) const {
  std::unordered_map<std::int64_t, const Cue*> known;
  for_each_unshared(earlier, *this, [&](const Cue& cue) { known[cue.id] = &cue; });
  std::vector<const Cue*> added;
  for_each_unshared(*this, earlier, [&](const Cue& cue) {
    const Cue* old = known[cue.id];
    if (old == nullptr || old->time != cue.time || old->name != cue.name ||
        old->payload != cue.payload) {
      added.push_back(&cue);
    }
  });
  return added;
}

CueList CueList::spliced(Iterator end, const CueBlock::Cues& between, const CueList& later,
                         Iterator start) const {
  // The blocks on both sides of the joint are made anew, so that edits leave no crumbs.
  if (end.offset == 0 && end.block != blocks().data()) {
    end = {end.block - 1, end.block[-1]->cues().size()};
  }
  Blocks joined;
  joined.reserve(blocks().size() + 2);
  joined.assign(blocks().data(), end.block);
  CueBlock::Cues joint;
  if (end.offset > 0) {
    joint.assign((*end.block)->cues().data(), (*end.block)->cues().data() + end.offset);
  }
  joint.insert(joint.end(), between.begin(), between.end());
  for (; start.offset > 0; ++start) {
    joint.push_back((*start.block)->cues()[start.offset]);
  }
  append_blocks(std::move(joint), joined);
  joined.insert(joined.end(), start.block, later.all().end().block);
  return CueList{std::move(joined)};
}

CueList CueList::with(Cue cue) const {
  const Iterator at = first_from(cue.time + SongTime{1});
  return spliced(at, {std::make_shared<const Cue>(std::move(cue))}, *this, at);
}

CueList CueList::without(std::string_view name) const {
  Blocks kept;
  for (const auto& block : blocks()) {
    if (!block->may_hold(name) || std::ranges::count(block->cues(), name, &Cue::name) == 0) {
      kept.push_back(block);
      continue;
    }
    CueBlock::Cues cues = block->cues();
    std::erase_if(cues, [&](const auto& cue) { return cue->name == name; });
    append_blocks(std::move(cues), kept);
  }
  return CueList{std::move(kept)};
}

CueList CueList::without(const Cue& cue) const {
  const Iterator at = std::ranges::find(first_from(cue.time), all().end(), cue.id, &Cue::id);
  return spliced(at, {}, *this, std::next(at));
}

CueList CueList::followed_by(const CueList& later, SongTime time) const {
  return spliced(first_from(time), {}, later, later.first_from(time));
}

}  // namespace beatd
