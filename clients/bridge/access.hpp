#pragma once

#include "bridge/rig.hpp"

/// Who may use the web server, and for what.
namespace beatd::bridge {

struct Visitor {
  std::string address;     ///< Of the peer.
  std::string host;        ///< The Host header.
  std::string origin;      ///< The Origin header; empty from a program that is no browser.
  bool forwarded = false;  ///< A proxy says that it passed the request on.
  bool is_other_user = false;
};

bool is_loopback(std::string_view host);

/// Why a request is refused; empty if it is not. A strange Host is how a page on the internet
/// reaches this machine through a name of its own, and a strange Origin is that page itself.
std::string refusal(const Visitor& visitor, const WebSettings& settings);

/// This machine may give commands without the token, and the bridge's own user may load files.
enum class Trust { elsewhere, other_user, own_user };
Trust trust_in(const Visitor& visitor);

/// Takes the same time however much of it is right.
bool is_token(std::string_view given, std::string_view token);
std::string new_token();

}  // namespace beatd::bridge
