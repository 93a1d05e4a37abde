#include "conductor/playlist_cursor.hpp"

#include <numeric>
#include <random>
#include <set>
#include <utility>

namespace beatd {
namespace {

constexpr std::size_t kPicksKept = 100;

/// The standard fixes this generator's output, though not that of its distributions.
std::mt19937_64 generator(std::uint64_t seed, std::uint64_t counter) {
  return std::mt19937_64(seed ^ (counter + 1) * 0x9E3779B97F4A7C15);
}

/// Whether an item is a segment, or a playlist that holds it. `searched` keeps a playlist that is
/// held many times from being searched as often.
bool leads_to(const Playlist::Item& item, const std::string& segment,
              std::set<const Playlist*>& searched) {
  if (!item.playlist) {
    return item.name == segment;
  }
  return searched.insert(item.playlist.get()).second &&
         std::ranges::any_of(item.playlist->items,
                             [&](const auto& inner) { return leads_to(inner, segment, searched); });
}

std::optional<std::size_t> way_to(const Playlist& playlist, const std::string& segment) {
  std::set<const Playlist*> searched;
  const auto item = std::ranges::find_if(
      playlist.items, [&](const auto& each) { return leads_to(each, segment, searched); });
  return item != playlist.items.end() ? std::optional<std::size_t>(item - playlist.items.begin())
                                      : std::nullopt;
}

}  // namespace

PlaylistCursor::PlaylistCursor(std::shared_ptr<const Playlist> playlist, std::uint64_t seed) {
  add_level(std::move(playlist), seed);
  while (descend()) {
  }
}

PlaylistCursor::PlaylistCursor(const Show& show, const std::vector<Mark>& marks) {
  add_level(named(show.playlists, "playlist", marks.at(0).playlist), 0);
  for (const Mark& mark : marks) {
    Level& level = levels_.back();
    if (level.playlist->name != mark.playlist) {
      break;
    }
    level.progress = mark.progress;
    const auto& items = level.playlist->items;
    const auto& picks = mark.progress.picks;
    if (mark.length != items.size() || picks.empty() || std::ranges::max(picks) >= mark.length ||
        mark.progress.opener >= mark.length || level.item().name != mark.item) {
      const auto same = std::ranges::find(items, mark.item, &Playlist::Item::name);
      level.jump_to(same != items.end()
                        ? static_cast<std::size_t>(same - items.begin())
                        : std::min(picks.empty() ? 0 : picks.back(), items.size() - 1));
    }
    if (!descend()) {
      break;
    }
  }
  while (descend()) {
  }
}

void PlaylistCursor::add_level(std::shared_ptr<const Playlist> playlist, std::uint64_t seed) {
  // As for a segment, the item's `times` takes the place of an inner playlist's own `loop`.
  const std::optional<int> own = playlist->loop ? std::nullopt : std::optional(1);
  Level level{std::move(playlist), levels_.empty() ? own : item().times, {seed}};
  level.progress.picks.push_back(level.pick());
  levels_.push_back(std::move(level));
}

bool PlaylistCursor::descend() {
  const auto inner = item().playlist;
  if (inner) {
    const Progress& outer = levels_.back().progress;
    add_level(inner, generator(~outer.seed, outer.position)());
  }
  return inner != nullptr;
}

std::vector<PlaylistCursor::Mark> PlaylistCursor::marks() const {
  std::vector<Mark> marks;
  marks.reserve(levels_.size());
  for (const Level& level : levels_) {
    marks.push_back(
        {level.playlist->name, level.item().name, level.playlist->items.size(), level.progress});
  }
  return marks;
}

bool PlaylistCursor::has_next() const { return std::ranges::any_of(levels_, &Level::has_next); }

const Playlist& PlaylistCursor::advance() {
  while (levels_.size() > 1 && !levels_.back().has_next()) {
    levels_.pop_back();
  }
  const Playlist& playlist = *levels_.back().playlist;
  Progress& progress = levels_.back().progress;
  ++progress.position;
  progress.picks.push_back(levels_.back().pick());
  if (progress.picks.size() > kPicksKept) {
    progress.picks.erase(progress.picks.begin());
  }
  while (descend()) {
  }
  return playlist;
}

void PlaylistCursor::go_back() {
  for (std::size_t depth = levels_.size(); depth > 0; --depth) {
    if (Progress& progress = levels_[depth - 1].progress; progress.picks.size() > 1) {
      progress.picks.pop_back();
      --progress.position;
      levels_.resize(depth);
      break;
    }
  }
  while (descend()) {
  }
}

bool PlaylistCursor::go_to(const std::string& segment) {
  for (std::size_t depth = levels_.size(); depth > 0; --depth) {
    if (way_to(*levels_[depth - 1].playlist, segment)) {
      levels_.resize(depth);
      do {
        levels_.back().jump_to(way_to(*levels_.back().playlist, segment).value());
      } while (descend());
      return true;
    }
  }
  return false;
}

bool PlaylistCursor::Level::has_next() const {
  return !rounds ||
         progress.position + 1 < playlist->items.size() * static_cast<std::size_t>(*rounds);
}

void PlaylistCursor::Level::jump_to(std::size_t index) {
  // The old order of a shuffle says nothing of the new, so it has a whole round before it.
  const bool in_order = playlist->order == Playlist::Order::sequence;
  progress.position = in_order ? index : 0;
  progress.opener = index;
  progress.picks.clear();
  for (std::size_t before = in_order ? std::min(index, kPicksKept - 1) : 0; before > 0; --before) {
    progress.picks.push_back(index - before);
  }
  progress.picks.push_back(index);
}

std::vector<std::size_t> PlaylistCursor::Level::shuffled(std::uint64_t round) const {
  std::vector<std::size_t> order(playlist->items.size());
  std::ranges::iota(order, 0);
  // Two items can only alternate.
  auto random = generator(progress.seed, order.size() > 2 ? round : 0);
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[random() % left]);
  }
  if (progress.opener && (round == 0 || order.size() <= 2)) {
    std::iter_swap(order.begin(), std::ranges::find(order, *progress.opener));
  }
  return order;
}

std::size_t PlaylistCursor::Level::pick() const {
  const auto& items = playlist->items;
  const std::uint64_t round = progress.position / items.size();
  if (playlist->order == Playlist::Order::sequence || items.size() == 1) {
    return progress.position % items.size();
  }
  if (playlist->order == Playlist::Order::shuffle) {
    auto order = shuffled(round);
    if (round > 0 && order.front() == shuffled(round - 1).back()) {
      std::swap(order[0], order[1]);
    }
    return order[progress.position % items.size()];
  }
  // Weighted, among all but the last pick: each has an exponential clock, and the first to ring
  // wins.
  auto random = generator(progress.seed, progress.position);
  std::pair<double, std::size_t> first{HUGE_VAL, 0};
  for (std::size_t index = 0; index < items.size(); ++index) {
    const double rings =
        -std::log(static_cast<double>((random() >> 11) + 1) * 0x1p-53) / items[index].weight;
    if (progress.picks.empty() || index != progress.picks.back()) {
      first = std::min(first, {rings, index});
    }
  }
  return first.second;
}

}  // namespace beatd
