#pragma once

#include <algorithm>
#include <iterator>

namespace beatd {

/// In a sorted, non-empty list of pieces that each last until the next: the one that holds
/// `value`. The first piece also holds everything before it.
template <class Pieces, class Value, class Start>
auto piece_at(Pieces& pieces, const Value& value, Start start) {
  return std::prev(std::ranges::upper_bound(std::next(pieces.begin()), pieces.end(), value,
                                            std::less<>{}, start));
}

/// Drops the pieces that ended before `value`.
template <class Pieces, class Value, class Start>
void forget_before(Pieces& pieces, const Value& value, Start start) {
  pieces.erase(pieces.begin(), piece_at(pieces, value, start));
}

}  // namespace beatd
