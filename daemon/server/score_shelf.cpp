#include "server/score_shelf.hpp"

#include "beatd/error.hpp"

namespace beatd {

ScoreShelf::ScoreShelf(const Plan& source, const ScoreShelf* earlier) {
  plan = wire::to_proto(source, [&](const std::shared_ptr<const Score>& score) {
    Entry& entry = scores[score];
    if (earlier != nullptr && earlier->scores.contains(score)) {
      entry = earlier->scores.at(score);
    } else if (!entry.bytes) {
      entry.bytes = std::make_shared<const std::string>(wire::encode_score(*score));
      entry.hash = wire::hash_of(*entry.bytes);
    }
    return entry.hash;
  });
}

const std::string& ScoreShelf::bytes_of(wire::ScoreHash hash) const {
  for (const auto& [score, entry] : scores) {
    if (entry.hash == hash) {
      return *entry.bytes;
    }
  }
  throw Error("the current plan has no score with that hash");
}

}  // namespace beatd
