#include "conductor/cursor.hpp"

#include <numeric>
#include <random>
#include <utility>

namespace beatd {
namespace {

constexpr std::size_t kPicksKept = 100;

/// The standard fixes this generator's output, though not that of its distributions.
std::mt19937_64 generator(std::uint64_t seed, std::uint64_t counter) {
  return std::mt19937_64(seed ^ (counter + 1) * 0x9E3779B97F4A7C15);
}

}  // namespace

Cursor::Cursor(std::shared_ptr<const Playlist> playlist, std::uint64_t seed)
    : playlist_(std::move(playlist)), place_{seed} {
  place_.picks.push_back(pick());
}

Cursor::Cursor(std::shared_ptr<const Playlist> playlist, Place place, const std::string& segment,
               std::size_t length)
    : playlist_(std::move(playlist)), place_(std::move(place)) {
  if (length != playlist_->items.size() || place_.picks.empty() ||
      std::ranges::max(place_.picks) >= length || place_.opener >= length ||
      item().segment != segment) {
    go_to(segment);
  }
}

bool Cursor::has_next() const {
  return playlist_->loop || place_.position + 1 < playlist_->items.size();
}

void Cursor::advance() {
  ++place_.position;
  place_.picks.push_back(pick());
  if (place_.picks.size() > kPicksKept) {
    place_.picks.erase(place_.picks.begin());
  }
}

void Cursor::go_back() {
  if (place_.picks.size() > 1) {
    place_.picks.pop_back();
    --place_.position;
  }
}

void Cursor::rebind(std::shared_ptr<const Playlist> playlist) {
  const auto old = std::exchange(playlist_, std::move(playlist));
  if (!std::ranges::equal(old->items, playlist_->items, {}, &Playlist::Item::segment,
                          &Playlist::Item::segment)) {
    go_to(old->items[place_.picks.back()].segment);
  }
}

void Cursor::go_to(const std::string& segment) {
  const auto& items = playlist_->items;
  const auto same = std::ranges::find(items, segment, &Playlist::Item::segment);
  const std::size_t before = place_.picks.empty() ? 0 : place_.picks.back();
  place_.picks = {same == items.end() ? std::min(before, items.size() - 1)
                                      : static_cast<std::size_t>(same - items.begin())};
  // The old order of a shuffle says nothing of the new, so it has a whole round before it.
  const bool in_order = playlist_->order == Playlist::Order::sequence;
  place_.position = in_order ? place_.picks.back() : 0;
  place_.opener = place_.picks.back();
}

std::vector<std::size_t> Cursor::shuffled(std::uint64_t round) const {
  std::vector<std::size_t> order(playlist_->items.size());
  std::iota(order.begin(), order.end(), 0);
  // Two items can only alternate.
  auto random = generator(place_.seed, order.size() > 2 ? round : 0);
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[random() % left]);
  }
  if (place_.opener && (round == 0 || order.size() <= 2)) {
    std::iter_swap(order.begin(), std::ranges::find(order, *place_.opener));
  }
  return order;
}

std::size_t Cursor::pick() const {
  const auto& items = playlist_->items;
  const std::uint64_t round = place_.position / items.size();
  if (playlist_->order == Playlist::Order::sequence || items.size() == 1) {
    return place_.position % items.size();
  }
  if (playlist_->order == Playlist::Order::shuffle) {
    auto order = shuffled(round);
    if (round > 0 && order.front() == shuffled(round - 1).back()) {
      std::swap(order[0], order[1]);
    }
    return order[place_.position % items.size()];
  }
  // Weighted, among all but the last pick: each has an exponential clock, and the first to ring
  // wins.
  auto random = generator(place_.seed, place_.position);
  std::pair<double, std::size_t> first{HUGE_VAL, 0};
  for (std::size_t index = 0; index < items.size(); ++index) {
    const double rings =
        -std::log(static_cast<double>((random() >> 11) + 1) * 0x1p-53) / items[index].weight;
    if (place_.picks.empty() || index != place_.picks.back()) {
      first = std::min(first, {rings, index});
    }
  }
  return first.second;
}

}  // namespace beatd
