#include "server/encoded_plan.hpp"

#include <algorithm>
#include <utility>

#include "beatd/error.hpp"

namespace beatd {
namespace {

constexpr std::chrono::seconds kPartsKeptFor{1};
constexpr std::size_t kPageBytes = 256'000;

}  // namespace

EncodedPlan::EncodedPlan(const Plan& source, const EncodedPlan* earlier) {
  message_ = wire::to_proto(source, [&](Hash hash, wire::ScorePart part) {
    parts_.try_emplace(hash, Part{std::move(part), source.made_at});
  });
  if (earlier != nullptr) {
    std::ranges::copy_if(
        earlier->parts_, std::inserter(parts_, parts_.end()), [&](const auto& each) {
          return source.made_at - each.second.named_at < source.rate.frames(kPartsKeptFor);
        });
  }
}

std::optional<std::string> EncodedPlan::encode_part(Hash hash) const {
  if (const auto part = parts_.find(hash); part != parts_.end()) {
    return wire::encode_part(part->second.value);
  }
  for (const auto& [list_hash, part] : parts_) {
    if (const auto* cues = std::get_if<CueList>(&part.value)) {
      if (const auto block = std::ranges::find(cues->blocks(), hash, &CueBlock::hash);
          block != cues->blocks().end()) {
        return wire::encode_score({std::nullopt, {}, CueList{CueList::Blocks{*block}}});
      }
    }
  }
  return std::nullopt;
}

v1::ScorePage PartPager::answer(const v1::ScoreQuery& query, const EncodedPlan& plan) {
  v1::ScorePage page;
  std::size_t room = kPageBytes;
  std::size_t offset = query.offset();
  for (const Hash hash : query.hashes()) {
    if (hash != hash_) {
      auto bytes = plan.encode_part(hash);
      if (!bytes) {
        break;
      }
      hash_ = hash;
      bytes_ = std::move(*bytes);
    }
    const auto rest =
        std::string_view(bytes_).substr(std::min(std::exchange(offset, 0), bytes_.size()));
    // Only the first part of a page is ever cut short.
    if (rest.size() > room && !page.parts().empty()) {
      break;
    }
    v1::ScorePage::Part& part = *page.add_parts();
    part.set_hash(hash);
    part.set_data(std::string(rest.substr(0, room)));
    part.set_unfinished(rest.size() > room);
    room -= std::min(room, part.ByteSizeLong());
  }
  return page.parts().empty() ? throw Error("the current plan has no part with that hash") : page;
}

}  // namespace beatd
