#include <grp.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "beatd/platform.hpp"

namespace beatd::platform {
namespace {

constexpr int kMostGroups = 1024;

void copy_end(const sockaddr_storage& end, __be16& port, __be32* address) {
  if (end.ss_family == AF_INET) {
    const auto& in = reinterpret_cast<const sockaddr_in&>(end);
    port = in.sin_port;
    std::memcpy(address, &in.sin_addr, sizeof in.sin_addr);
  } else {
    const auto& in = reinterpret_cast<const sockaddr_in6&>(end);
    port = in.sin6_port;
    std::memcpy(address, &in.sin6_addr, sizeof in.sin6_addr);
  }
}

/// Asks the kernel who owns the TCP socket that is connected from `theirs` to `ours`.
UserId owner_of(const sockaddr_storage& theirs, const sockaddr_storage& ours) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question{};
  question.header.nlmsg_len = sizeof question;
  question.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  question.header.nlmsg_flags = NLM_F_REQUEST;
  question.body.sdiag_family = static_cast<__u8>(theirs.ss_family);
  question.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = question.body.id;
  copy_end(theirs, id.idiag_sport, id.idiag_src);
  copy_end(ours, id.idiag_dport, id.idiag_dst);
  std::ranges::fill(id.idiag_cookie, INET_DIAG_NOCOOKIE);

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  const bool answered = send(kernel, &question, sizeof question, 0) > 0 &&
                        recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                        answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
  close(kernel);
  // A socket that has been closed is said to be root's, and a listener may match in its place.
  return answered && answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_inode != 0
             ? answer.body.idiag_uid
             : kUnknownUser;
}

UserId user_at(int socket) {
  sockaddr_storage ours{};
  sockaddr_storage theirs{};
  socklen_t our_size = sizeof ours;
  socklen_t their_size = sizeof theirs;
  if (getsockname(socket, reinterpret_cast<sockaddr*>(&ours), &our_size) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr*>(&theirs), &their_size) != 0) {
    return kUnknownUser;
  }
  if (ours.ss_family != AF_UNIX) {
    return owner_of(theirs, ours);
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.uid : kUnknownUser;
}

std::vector<gid_t> groups_of(UserId user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> texts{};
  getpwuid_r(user, &entry, texts.data(), texts.size(), &found);
  std::vector<gid_t> groups(kMostGroups);
  int count = kMostGroups;
  const bool listed =
      found != nullptr && getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) >= 0;
  groups.resize(listed ? static_cast<std::size_t>(count) : 0);
  return groups;
}

}  // namespace

std::optional<UserId> other_user_at(int socket) {
  const UserId user = user_at(socket);
  return user == geteuid() || user == 0 ? std::nullopt : std::optional(user);
}

bool user_may_read(UserId user, const std::filesystem::path& path) {
  const std::vector<gid_t> groups = groups_of(user);
  std::filesystem::path so_far;
  for (const std::filesystem::path& part : path) {
    so_far /= part;
    struct stat facts{};
    if (stat(so_far.c_str(), &facts) != 0) {
      return true;
    }
    const int shift = facts.st_uid == user                           ? 6
                      : std::ranges::count(groups, facts.st_gid) > 0 ? 3
                                                                     : 0;
    if ((facts.st_mode >> shift & (so_far == path ? S_IROTH : S_IXOTH)) == 0) {
      return false;
    }
  }
  return true;
}

}  // namespace beatd::platform
