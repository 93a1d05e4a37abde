#include "bridge/access.hpp"

#include <fmt/core.h>

#include <random>

#include "beatd/words/text.hpp"

namespace beatd::bridge {
namespace {

std::string without_port(std::string_view host) {
  return words::lower(host.starts_with('[') ? host.substr(1, host.find(']') - 1)
                                            : host.substr(0, host.find(':')));
}

bool is_address(std::string_view host) {
  return !host.empty() &&
         host.find_first_not_of(host.contains(':') ? "0123456789abcdef:." : "0123456789.") ==
             std::string_view::npos;
}

bool is_listed(const std::vector<std::string>& list, std::string_view wanted) {
  return std::ranges::any_of(list, [&](const std::string& entry) {
    return words::lower(entry.substr(0, entry.find_last_not_of('/') + 1)) == wanted;
  });
}

}  // namespace

bool is_loopback(std::string_view host) {
  return host == "localhost" || host == "::1" ||
         (is_address(host) && (host.starts_with("127.") || host.starts_with("::ffff:127.")));
}

std::string refusal(const Visitor& visitor, const WebSettings& settings) {
  const std::string host = without_port(visitor.host);
  if (!is_loopback(host) && !is_address(host) && !is_listed(settings.hosts, host)) {
    return fmt::format(
        "the host name '{0}' is not allowed; if it is this machine's, add --host {0}",
        words::printable(host));
  }
  const std::string origin = words::lower(visitor.origin);
  const std::string own = words::lower(visitor.host);
  if (!origin.empty() && origin != "http://" + own && origin != "https://" + own &&
      !is_listed(settings.origins, origin)) {
    return fmt::format("a page from '{0}' is not allowed; if it is yours, add --origin {0}",
                       words::printable(origin));
  }
  return {};
}

Trust trust_in(const Visitor& visitor) {
  const bool is_local =
      is_loopback(visitor.address) && is_loopback(without_port(visitor.host)) && !visitor.forwarded;
  return !is_local ? Trust::elsewhere : visitor.is_other_user ? Trust::other_user : Trust::own_user;
}

bool is_token(std::string_view given, std::string_view token) {
  std::size_t difference = given.size() ^ token.size();
  for (std::size_t at = 0; at < std::min(given.size(), token.size()); ++at) {
    difference |= static_cast<unsigned char>(given[at] ^ token[at]);
  }
  return difference == 0 && !token.empty();
}

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

}  // namespace beatd::bridge
