#include "part_store.hpp"

#include <set>

#include "beatd/error.hpp"

namespace beatd::client {
namespace {

/// More than fit in one page of the reply, and few enough for a short request.
constexpr int kMostAskedFor = 256;

v1::CueIndex read_index(const std::string& bytes) {
  v1::CueIndex index;
  return index.ParseFromString(bytes) ? index : throw Error("the daemon sent a damaged score");
}

std::set<Hash> lists_of(const v1::Plan& plan) {
  std::set<Hash> hashes;
  for (const auto& segment : plan.segments()) {
    hashes.insert(segment.cues_hash());
  }
  for (const auto& player : plan.players()) {
    for (const auto& voice : player.voices()) {
      hashes.insert(voice.spliced_cues_hash());
    }
  }
  hashes.erase(0);
  return hashes;
}

}  // namespace

std::optional<v1::ScoreQuery> PartStore::query_for(const v1::Plan& plan, bool features) const {
  v1::ScoreQuery query;
  std::set<Hash> asked;
  const auto need = [&](Hash hash) {
    if (query.hashes_size() < kMostAskedFor && !decoded_.contains(hash) && !bytes_.contains(hash) &&
        asked.insert(hash).second) {
      query.add_hashes(hash);
    }
  };
  for (const auto& segment : plan.segments()) {
    if (features) {
      std::ranges::for_each(segment.feature_hashes(), need);
    } else {
      need(segment.grid_hash());
    }
  }
  for (const Hash list : features ? std::set<Hash>{} : lists_of(plan)) {
    if (const auto index = bytes_.find(list); index != bytes_.end()) {
      const v1::CueIndex blocks = read_index(index->second);
      std::ranges::for_each(blocks.blocks(), need);
    } else {
      need(list);
    }
  }
  if (query.hashes().empty()) {
    return std::nullopt;
  }
  if (const auto begun = unfinished_.find(query.hashes(0)); begun != unfinished_.end()) {
    query.set_offset(begun->second.size());
  }
  return query;
}

bool PartStore::take(const v1::ScorePage& page) {
  bool finished = false;
  for (const auto& part : page.parts()) {
    // Only the first part of a page goes on from an earlier one.
    std::string& bytes = unfinished_[part.hash()];
    bytes.resize(&part == &page.parts(0) ? bytes.size() : 0);
    bytes += part.data();
    if (!part.unfinished()) {
      bytes_[part.hash()] = std::move(unfinished_.extract(part.hash()).mapped());
      finished = true;
    }
  }
  return finished;
}

Plan PartStore::assemble(const v1::Plan& plan) {
  PartStore used;
  // Moves what is known of a hash over to `used`, or makes it there.
  const auto keep = [](auto& from, auto& to, Hash hash, auto make) -> const auto& {
    if (!to.contains(hash) && !to.insert(from.extract(hash)).inserted) {
      to.emplace(hash, make());
    }
    return to.at(hash);
  };
  const auto part = [&](Hash hash) -> const Score& {
    return keep(decoded_, used.decoded_, hash, [&] { return wire::decode_score(bytes_.at(hash)); });
  };
  const auto cues = [&](Hash hash) {
    if (hash == 0) {
      return CueList{};
    }
    // The index stays too, to say which blocks are still in use.
    const v1::CueIndex index =
        read_index(keep(bytes_, used.bytes_, hash, [] { return std::string{}; }));
    CueList::Blocks blocks;
    for (const Hash block : index.blocks()) {
      std::ranges::copy(part(block).cues.blocks(), std::back_inserter(blocks));
    }
    return CueList{std::move(blocks)};
  };
  std::map<Hash, CueList> lists;
  const auto list = [&](Hash hash) {
    return lists.contains(hash) ? lists.at(hash) : lists[hash] = cues(hash);
  };
  const auto score = [&](const v1::Plan::Segment& segment) {
    Hasher parts("score");
    parts.add(segment.grid_hash());
    parts.add(segment.cues_hash());
    const Score& grid = part(segment.grid_hash());
    const CueList its_cues = list(segment.cues_hash());
    Features features;
    for (const Hash hash : segment.feature_hashes()) {
      if (used.decoded_.contains(hash) || decoded_.contains(hash) || bytes_.contains(hash)) {
        features.insert(part(hash).features.begin(), part(hash).features.end());
        parts.add(hash);
      } else {
        used.unfinished_.insert(unfinished_.extract(hash));
      }
    }
    return keep(scores_, used.scores_, parts.hash(), [&] {
      return std::make_shared<const Score>(
          Score{grid.tempo, grid.meters, its_cues, std::move(features)});
    });
  };
  Plan assembled = wire::from_proto(plan, {score, list});
  *this = std::move(used);
  return assembled;
}

}  // namespace beatd::client
