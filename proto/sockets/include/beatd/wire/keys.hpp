#pragma once

#include <filesystem>
#include <string>
#include <string_view>

/// CURVE keys. In memory one is 32 bytes; for people it is 64 hexadecimal digits, which unlike
/// ZeroMQ's own form can be pasted into any shell. All throw Error.
namespace beatd::wire {

struct KeyPair {
  std::string public_key;
  std::string secret_key;
};

std::string parse_key(std::string_view text);

/// The file that was chosen or, if that is empty, $BEATD_KEY or this user's own.
std::filesystem::path key_file(const std::string& chosen = {});
KeyPair read_keys(const std::filesystem::path& file);
/// Makes a new pair in a new file, which only its owner can read.
void write_new_keys(const std::filesystem::path& file);

}  // namespace beatd::wire
