#include "conductor/cursor.hpp"

#include <numeric>
#include <random>

namespace beatd {
namespace {

constexpr std::size_t kPicksKept = 100;

/// The standard fixes this generator's output, though not that of its distributions.
std::mt19937_64 generator(std::uint64_t seed, std::uint64_t counter) {
  return std::mt19937_64(seed ^ (counter + 1) * 0x9E3779B97F4A7C15);
}

}  // namespace

Cursor::Cursor(std::shared_ptr<const Playlist> playlist, std::uint64_t seed)
    : playlist_(std::move(playlist)), seed_(seed) {
  picks_.push_back(pick());
}

bool Cursor::has_next() const { return playlist_->loop || position_ + 1 < playlist_->items.size(); }

void Cursor::advance() {
  ++position_;
  picks_.push_back(pick());
  if (picks_.size() > kPicksKept) {
    picks_.erase(picks_.begin());
  }
}

void Cursor::go_back() {
  if (picks_.size() > 1) {
    picks_.pop_back();
    --position_;
  }
}

void Cursor::rebind(std::shared_ptr<const Playlist> playlist) {
  const auto& items = playlist->items;
  if (std::ranges::equal(items, playlist_->items, {}, &Playlist::Item::segment,
                         &Playlist::Item::segment)) {
    playlist_ = std::move(playlist);
    return;
  }
  const auto same = std::ranges::find(items, item().segment, &Playlist::Item::segment);
  picks_ = {same == items.end() ? std::min(picks_.back(), items.size() - 1)
                                : static_cast<std::size_t>(same - items.begin())};
  position_ = picks_.back();
  playlist_ = std::move(playlist);
}

std::vector<std::size_t> Cursor::shuffled(std::uint64_t round) const {
  std::vector<std::size_t> order(playlist_->items.size());
  std::iota(order.begin(), order.end(), 0);
  // Two items can only alternate.
  auto random = generator(seed_, order.size() > 2 ? round : 0);
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[random() % left]);
  }
  return order;
}

std::size_t Cursor::pick() const {
  const auto& items = playlist_->items;
  const std::uint64_t round = position_ / items.size();
  if (playlist_->order == Playlist::Order::sequence || items.size() == 1) {
    return position_ % items.size();
  }
  if (playlist_->order == Playlist::Order::shuffle) {
    auto order = shuffled(round);
    if (round > 0 && order.front() == shuffled(round - 1).back()) {
      std::swap(order[0], order[1]);
    }
    return order[position_ % items.size()];
  }
  // Weighted, among all but the last pick: each has an exponential clock, and the first to ring
  // wins.
  auto random = generator(seed_, position_);
  std::pair<double, std::size_t> first{HUGE_VAL, 0};
  for (std::size_t index = 0; index < items.size(); ++index) {
    const double rings =
        -std::log(static_cast<double>((random() >> 11) + 1) * 0x1p-53) / items[index].weight;
    if (picks_.empty() || index != picks_.back()) {
      first = std::min(first, {rings, index});
    }
  }
  return first.second;
}

}  // namespace beatd
