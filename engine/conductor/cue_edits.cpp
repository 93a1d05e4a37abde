#include "conductor/cue_edits.hpp"

#include <fmt/core.h>

namespace beatd {

std::shared_ptr<const Segment> with_cues(const Segment& segment, CueList cues) {
  auto edited = std::make_shared<Segment>(segment);
  edited->score = std::make_shared<const Score>(
      Score{segment.score->tempo, segment.score->meters, std::move(cues)});
  return edited;
}

std::shared_ptr<const Segment> with_edited_cues(const Segment& segment,
                                                const action::EditCues& edit) {
  std::vector<Cue> cues = segment.score->cues.all();
  const std::int64_t fresh_id = segment.score->cues.next_id();
  if (edit.add_at) {
    const SongTime time = segment.score->time_of(*edit.add_at);
    if (time < SongTime::zero() || time >= segment.length) {
      throw Error(fmt::format("that place is not within '{}'", words::printable(segment.name)));
    }
    cues.insert(std::ranges::upper_bound(cues, time, {}, &Cue::time),
                {edit.name, time, edit.duration, edit.payload, fresh_id});
  } else if (std::erase_if(cues, [&](const Cue& cue) { return cue.name == edit.name; }) == 0) {
    throw Error(fmt::format("there is no cue named '{}'", words::printable(edit.name)));
  }
  return with_cues(segment, CueList{std::move(cues), fresh_id});
}

CueList cues_from_here(const CueList& old, const CueList& edited, SongTime here) {
  const auto under_way = old.spans_touching(here, here);
  std::vector<Cue> cues = edited.all();
  for (Cue& cue : cues) {
    if (cue.time < here && cue.end() > here &&
        std::ranges::count(under_way, cue.id, &Cue::id) == 0) {
      cue.duration = cue.end() - here;
      cue.time = here;
    }
  }
  for (const Cue* span : under_way) {
    if (const auto kept = std::ranges::find(cues, span->id, &Cue::id); kept == cues.end()) {
      cues.emplace_back(*span).duration = here - span->time;
    } else {
      kept->duration = std::max(kept->duration, here - kept->time);
    }
  }
  return CueList{std::move(cues), edited.next_id()};
}

std::shared_ptr<const Show> with_cue_ids_kept(Show edited, const Show& old) {
  for (auto& [name, segment] : edited.segments) {
    const auto before = old.segments.find(name);
    if (before == old.segments.end()) {
      continue;
    }
    const CueList& known = before->second->score->cues;
    std::multimap<std::pair<SongTime, std::string_view>, std::int64_t> ids;
    for (const Cue& cue : known.all()) {
      ids.emplace(std::pair{cue.time, std::string_view(cue.name)}, cue.id);
    }
    std::vector<Cue> cues = segment->score->cues.all();
    std::int64_t fresh_id = known.next_id();
    for (Cue& cue : cues) {
      const auto same = ids.extract({cue.time, cue.name});
      cue.id = same ? same.mapped() : fresh_id++;
    }
    segment = with_cues(*segment, CueList{std::move(cues), fresh_id});
  }
  return std::make_shared<const Show>(std::move(edited));
}

}  // namespace beatd
