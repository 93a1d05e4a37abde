#include "beatd/cues.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <random>

namespace beatd::test {
namespace {

template <class Cues>
std::vector<std::int64_t> ids_of(const Cues& cues) {
  std::vector<std::int64_t> ids;
  std::transform(cues.begin(), cues.end(), std::back_inserter(ids), std::mem_fn(&Cue::id));
  return ids;
}

TEST(CueLists, AgreeWithAPlainListThroughRandomEdits) {
  std::mt19937 random(1);
  std::int64_t next_id = 0;
  const auto any_time = [&] { return SongTime{random() % 1000}; };
  const auto any_cue = [&] {
    const auto family = random() % 300;
    return Cue{"n" + std::to_string(family) + (random() % 2 == 0 ? "/x" : ""),
               any_time(),
               random() % 50 == 0 ? any_time() : SongTime{},
               {},
               next_id++};
  };
  std::vector<Cue> plain(3000);
  std::ranges::generate(plain, any_cue);
  CueList list(plain);
  std::ranges::stable_sort(plain, {}, &Cue::time);

  for (int turn = 0; turn < 400; ++turn) {
    const CueList before = list;
    const Cue cue = any_cue();
    if (turn % 4 == 0) {
      list = list.without(cue.name);
      std::erase_if(plain, [&](const Cue& each) { return each.name == cue.name; });
    } else if (turn % 4 == 1) {
      const auto index = random() % plain.size();
      list = list.without(list.all()[index]);
      plain.erase(plain.begin() + static_cast<std::ptrdiff_t>(index));
    } else {
      list = list.followed_by(list.with(cue), turn % 4 == 2 ? cue.time : cue.time - any_time());
      plain.insert(std::ranges::upper_bound(plain, cue.time, {}, &Cue::time), cue);
    }
    ASSERT_EQ(ids_of(list.all()), ids_of(plain));
    ASSERT_EQ(ids_of(list.added_since(before)),
              turn % 4 < 2 ? std::vector<std::int64_t>{} : std::vector{cue.id});

    const SongTime from = any_time();
    const SongTime to = from + any_time();
    const std::string family = cue.name.substr(0, cue.name.find('/'));
    const auto where = [&](auto holds) {
      std::vector<Cue> found;
      std::ranges::copy_if(plain, std::back_inserter(found), holds);
      return ids_of(found);
    };
    ASSERT_EQ(ids_of(list.starting(from, to, family)), where([&](const Cue& each) {
                return each.time >= from && each.time < to && is_in_family(each.name, family);
              }));
    ASSERT_EQ(ids_of(list.spans_touching(from, to)), where([&](const Cue& each) {
                return each.duration > SongTime{} && each.time < to && each.end() >= from;
              }));
  }
  EXPECT_EQ(list.all().size(), plain.size());
  EXPECT_LT(list.blocks().size(), 20);
}

}  // namespace
}  // namespace beatd::test
