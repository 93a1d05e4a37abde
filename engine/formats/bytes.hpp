#pragma once

#include <cstdint>
#include <string_view>

#include "beatd/error.hpp"

namespace beatd {

struct CutShort : Error {
  CutShort() : Error("it is cut short") {}
};

/// Reads binary fields in order. Throws CutShort past the end.
class Bytes {
 public:
  enum class Order { big, little };

  explicit Bytes(std::string_view bytes, Order order = Order::big) : rest_(bytes), order_(order) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool empty() const { return rest_.empty(); }

  std::string_view take(std::size_t count) {
    return count <= rest_.size() ? take_up_to(count) : throw CutShort{};
  }

  std::string_view take_up_to(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Unsigned, of 1 to 4 bytes.
  std::uint32_t number(std::size_t size) {
    const std::string_view bytes = take(size);
    std::uint32_t value = 0;
    for (std::size_t at = 0; at < size; ++at) {
      value =
          value << 8 | static_cast<unsigned char>(bytes[order_ == Order::big ? at : size - 1 - at]);
    }
    return value;
  }

 private:
  std::string_view rest_;
  Order order_;
};

}  // namespace beatd
