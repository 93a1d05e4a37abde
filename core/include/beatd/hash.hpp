#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace beatd {

/// Names a value by its content. It is the same on every platform and in every run.
using Hash = std::uint64_t;

/// 64-bit FNV-1a. Resume files hold its results, so it must not change.
constexpr Hash hash_of(std::string_view bytes) {
  Hash hash = 0xCBF29CE484222325;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  }
  return hash;
}

/// Hashes a series of values.
class Hasher {
 public:
  /// Series of different kinds get different hashes, even when they are empty.
  explicit Hasher(std::string_view kind) : hash_(hash_of(kind)) {}

  void add(std::uint64_t word) {
    hash_ = (hash_ ^ word) * 0x9E3779B97F4A7C15;
    hash_ ^= hash_ >> 29;
  }
  void add(std::int64_t number) { add(static_cast<std::uint64_t>(number)); }
  void add(double number) { add(std::bit_cast<std::uint64_t>(number)); }
  void add(std::string_view text) { add(hash_of(text)); }
  [[nodiscard]] Hash hash() const { return hash_; }

 private:
  Hash hash_;
};

}  // namespace beatd
