#include "beatd/cues.hpp"

#include <algorithm>

namespace beatd {
namespace {

void sort_by_time(std::vector<Cue>& cues) {
  if (!std::ranges::is_sorted(cues, {}, &Cue::time)) {
    std::ranges::stable_sort(cues, {}, &Cue::time);
  }
}

}  // namespace

CueList::CueList(std::vector<Cue> cues, std::int64_t used_ids)
    : cues_(std::move(cues)), next_id_(used_ids) {
  sort_by_time(cues_);
  SongTime latest_end = -kForever;
  for (std::size_t i = 0; i < cues_.size(); ++i) {
    next_id_ = std::max(next_id_, cues_[i].id + 1);
    if (cues_[i].duration > SongTime::zero()) {
      latest_end = std::max(latest_end, cues_[i].end());
      spans_.push_back({i, latest_end});
    }
  }
}

CueList CueList::numbered(std::vector<Cue> cues) {
  sort_by_time(cues);
  std::int64_t id = 0;
  for (auto& cue : cues) {
    cue.id = id++;
  }
  return CueList{std::move(cues)};
}

std::span<const Cue> CueList::starting(SongTime from, SongTime to) const {
  const auto first = std::ranges::lower_bound(cues_, from, {}, &Cue::time);
  return {first, std::ranges::lower_bound(first, cues_.end(), to, {}, &Cue::time)};
}

std::vector<const Cue*> CueList::spans_touching(SongTime from, SongTime to) const {
  std::vector<const Cue*> found;
  for (auto span = std::ranges::lower_bound(spans_, from, {}, &SpanEntry::latest_end);
       span != spans_.end() && cues_[span->cue].time < to; ++span) {
    if (cues_[span->cue].end() >= from) {
      found.push_back(&cues_[span->cue]);
    }
  }
  return found;
}

const Cue* CueList::find(std::string_view name) const {
  const auto cue = std::ranges::find(cues_, name, &Cue::name);
  return cue == cues_.end() ? nullptr : &*cue;
}

}  // namespace beatd
