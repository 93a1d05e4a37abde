#include "beatd/wire/keys.hpp"

#include <fmt/format.h>
#include <zmq.h>

#include <array>
#include <fstream>

#include "beatd/error.hpp"
#include "beatd/platform.hpp"
#include "beatd/words/text.hpp"

namespace beatd::wire {
namespace {

constexpr std::size_t kKeyBytes = 32;
constexpr std::string_view kSecretLabel = "beatd-secret-key:";
using Z85 = std::array<char, 41>;

std::string from_z85(const Z85& text) {
  std::array<std::uint8_t, kKeyBytes> key{};
  zmq_z85_decode(key.data(), text.data());
  return {key.begin(), key.end()};
}

void check_curve(int result) {
  if (result != 0) {
    throw Error("this build of ZeroMQ has no CURVE");
  }
}

}  // namespace

std::string parse_key(std::string_view text) {
  text = words::trim(text);
  if (text.size() != 2 * kKeyBytes ||
      words::lower(text).find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw Error("a public key is the 64 hexadecimal digits that `beatctl keygen` prints");
  }
  return words::from_hex(text);
}

std::filesystem::path key_file(const std::string& chosen) {
  if (const char* set = std::getenv("BEATD_KEY"); chosen.empty() && set != nullptr && *set != 0) {
    return set;
  }
  return chosen.empty() ? platform::user_folder(platform::Keeps::settings) / "key"
                        : std::filesystem::path(chosen);
}

KeyPair read_keys(const std::filesystem::path& file) {
  std::string label;
  std::string digits;
  if (!(std::ifstream(file) >> std::setw(100) >> label >> std::setw(100) >> digits) ||
      !label.ends_with(kSecretLabel) || digits.size() != 2 * kKeyBytes) {
    throw Error(fmt::format("{}: there is no key to read there; make one with `beatctl keygen`",
                            words::printable(file.string())));
  }
  const std::string secret = parse_key(digits);
  Z85 secret_text{};
  Z85 public_text{};
  zmq_z85_encode(secret_text.data(), reinterpret_cast<const std::uint8_t*>(secret.data()),
                 kKeyBytes);
  check_curve(zmq_curve_public(public_text.data(), secret_text.data()));
  return {from_z85(public_text), secret};
}

void write_new_keys(const std::filesystem::path& file) {
  Z85 secret_text{};
  Z85 public_text{};
  check_curve(zmq_curve_keypair(public_text.data(), secret_text.data()));
  if (const auto failure = platform::write_new_private_file(
          file, fmt::format("{} {}\n", kSecretLabel, words::to_hex(from_z85(secret_text))))) {
    throw Error(
        fmt::format("{}: {}", words::printable(file.string()), words::lower(failure.message())));
  }
}

}  // namespace beatd::wire
