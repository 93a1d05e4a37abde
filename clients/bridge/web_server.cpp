#include "bridge/web_server.hpp"

#include <libwebsockets.h>
#include <spdlog/spdlog.h>

#include <set>
#include <thread>

#include "bridge/access.hpp"
#include "bridge/cueing.hpp"
#include "bridge/embedded.hpp"
#include "bridge/gateway.hpp"

namespace beatd::bridge {
namespace {

constexpr std::size_t kMostSockets = 256;
constexpr std::size_t kLongestRequest = 16'384;
constexpr std::size_t kShortestToken = 12;

std::string header_of(lws* socket, lws_token_indexes token) {
  std::string text(static_cast<std::size_t>(lws_hdr_total_length(socket, token)) + 1, '\0');
  text.resize(static_cast<std::size_t>(
      std::max(0, lws_hdr_copy(socket, text.data(), static_cast<int>(text.size()), token))));
  return text;
}

Visitor visitor_of(lws* socket) {
  std::array<char, 64> address{};
  lws_get_peer_simple(socket, address.data(), address.size());
  return {address.data(), header_of(socket, WSI_TOKEN_HOST), header_of(socket, WSI_TOKEN_ORIGIN),
          lws_hdr_custom_length(socket, "forwarded:", 10) >= 0 ||
              std::ranges::any_of(std::array{WSI_TOKEN_X_FORWARDED_FOR, WSI_TOKEN_HTTP_X_REAL_IP,
                                             WSI_TOKEN_HTTP_VIA},
                                  [&](auto name) { return !header_of(socket, name).empty(); }),
          platform::other_user_at(lws_get_socket_fd(socket)).has_value()};
}

bool write_to(lws* socket, std::string_view bytes, lws_write_protocol kind) {
  std::vector<unsigned char> padded(LWS_PRE + bytes.size());
  std::ranges::copy(bytes, padded.begin() + LWS_PRE);
  return lws_write(socket, padded.data() + LWS_PRE, bytes.size(), kind) >= 0;
}

int respond(lws* socket, std::string_view status, std::string_view type, std::string_view body) {
  // The files hold nothing secret, and a game on another origin imports the module.
  const std::string head = fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/{}; charset=utf-8\r\nContent-Length: {}\r\nCache-Control: "
      "no-cache\r\n"
      "X-Content-Type-Options: nosniff\r\nAccess-Control-Allow-Origin: *\r\n"
      "Content-Security-Policy: default-src 'self'; img-src data:; frame-ancestors 'none'\r\n\r\n",
      status, type, body.size());
  return write_to(socket, head + std::string(body), LWS_WRITE_HTTP_FINAL) &&
                 lws_http_transaction_completed(socket) == 0
             ? 0
             : -1;
}

}  // namespace

class WebServer::Service {
 public:
  Service(WebSettings given, const std::string& endpoint)
      : settings(std::move(given)),
        client_({.endpoint = endpoint, .offsets = offsets_for(settings.offset)}) {
    if (!settings.token.empty() && settings.token.size() < kShortestToken) {
      throw Error("the token must be at least 12 characters long");
    }
    settings.token = settings.token.empty() ? new_token() : settings.token;
    listen();
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        lws_service(context_.get(), 0);
      }
      sockets_.clear();
    });
    ticker_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{20})) {
        lws_cancel_service(context_.get());
      }
    });
  }

  WebSettings settings;

 private:
  struct Socket {
    std::unique_ptr<Gateway> gateway;
    std::string incoming{};
  };

  void listen() {
    static constexpr std::array<lws_protocols, 2> kProtocols{
        {{"beatd", on_callback, 0, 0, 0, nullptr, 65'536}}};
    HostPort& at = settings.listen;
    at.host = at.host == "localhost" ? "127.0.0.1" : at.host;
    lws_set_log_level(0, nullptr);
    lws_context_creation_info info{};
    info.port = at.port;
    info.iface = at.host == "0.0.0.0" || at.host == "::" ? nullptr : at.host.c_str();
    info.protocols = kProtocols.data();
    info.user = this;
    info.gid = info.uid = -1;
    info.max_http_header_data = kLongestRequest;  // Other local servers' cookies come here too.
    info.options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND |
                   (!at.host.contains(':') ? LWS_SERVER_OPTION_DISABLE_IPV6 : 0);
    context_.reset(lws_create_context(&info));
    lws_vhost* host = context_ ? lws_create_vhost(context_.get(), &info) : nullptr;
    if (host == nullptr) {
      throw Error(fmt::format(
          "cannot listen on {}; the port is in use, or the address is not this machine's",
          at.text()));
    }
    at.port = lws_get_vhost_listen_port(host);
  }

  static int on_callback(lws* socket, lws_callback_reasons reason, void* /*session*/, void* data,
                         std::size_t size) {
    try {
      return static_cast<Service*>(lws_context_user(lws_get_context(socket)))
          ->handle(socket, reason, static_cast<const char*>(data), size);
    } catch (const std::exception& error) {
      spdlog::warn("web: {}", error.what());
      return -1;
    }
  }

  int handle(lws* socket, lws_callback_reasons reason, const char* data, std::size_t size) {
    switch (reason) {
      case LWS_CALLBACK_HTTP:
        return serve(socket, {data, size});
      case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return admit(socket, data);
      case LWS_CALLBACK_ESTABLISHED:
        sockets_[socket].gateway =
            std::make_unique<Gateway>(client_, trust_in(visitor_of(socket)), settings.token,
                                      [this] { lws_cancel_service(context_.get()); });
        return 0;
      case LWS_CALLBACK_RECEIVE:
        return receive(socket, {data, size});
      case LWS_CALLBACK_SERVER_WRITEABLE:
        return send(socket);
      case LWS_CALLBACK_CLOSED:
        sockets_.erase(socket);
        return 0;
      case LWS_CALLBACK_EVENT_WAIT_CANCELLED:
        tend_sockets();
        return 0;
      default:
        return 0;
    }
  }

  /// Each cause is logged once, since a browser tells its user nothing.
  std::string refusal_of(const Visitor& visitor) {
    std::string cause = refusal(visitor, settings);
    if (!cause.empty() && logged_.size() < 100 && logged_.insert(cause).second) {
      spdlog::warn("web: {}", cause);
    }
    return cause;
  }

  int serve(lws* socket, std::string_view path) {
    Visitor visitor = visitor_of(socket);
    visitor.origin.clear();
    if (const std::string cause = refusal_of(visitor); !cause.empty()) {
      return respond(socket, "403 Forbidden", "plain", cause);
    }
    const std::string_view name = path.size() > 1 ? path.substr(1) : "index.html";
    const std::string_view ending = name.substr(name.rfind('.') + 1);
    const auto file = ending != "toml" && lws_hdr_total_length(socket, WSI_TOKEN_GET_URI) > 0
                          ? embedded_file(name)
                          : std::nullopt;
    return file ? respond(socket, "200 OK", ending == "js" ? "javascript" : ending, *file)
                : respond(socket, "404 Not Found", "plain", "there is no such file");
  }

  int admit(lws* socket, std::string_view upgrade) {
    if (upgrade == "h2c" || sockets_.size() >= kMostSockets ||
        !refusal_of(visitor_of(socket)).empty()) {
      return lws_return_http_status(socket, HTTP_STATUS_FORBIDDEN, nullptr) == 0 ? 1 : -1;
    }
    return 0;
  }

  int receive(lws* socket, std::string_view part) {
    auto& [gateway, incoming] = sockets_.at(socket);
    incoming += part;
    if (incoming.size() > kLongestRequest) {
      lws_close_reason(socket, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE, nullptr, 0);
      return -1;
    }
    if (lws_is_final_fragment(socket) != 0) {
      gateway->receive(std::exchange(incoming, {}));
    }
    return 0;
  }

  int send(lws* socket) {
    Gateway& gateway = *sockets_.at(socket).gateway;
    if (gateway.has_messages() && !write_to(socket, gateway.take(), LWS_WRITE_TEXT)) {
      return -1;
    }
    if (gateway.has_messages()) {
      lws_callback_on_writable(socket);
    }
    return 0;
  }

  void tend_sockets() {
    for (auto& [socket, state] : sockets_) {
      state.gateway->tick();
      if (state.gateway->is_behind()) {
        lws_set_timeout(socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
      } else if (state.gateway->has_messages()) {
        lws_callback_on_writable(socket);
      }
    }
  }

  Client client_;
  std::map<lws*, Socket> sockets_;
  std::set<std::string> logged_;
  std::unique_ptr<lws_context, void (*)(lws_context*)> context_{nullptr, lws_context_destroy};
  std::jthread ticker_;  ///< It outlives the next, which it wakes.
  std::jthread thread_;
};

WebServer::WebServer(WebSettings settings, const std::string& endpoint)
    : service_(std::make_unique<Service>(std::move(settings), endpoint)) {}

WebServer::~WebServer() = default;

std::string WebServer::address() const {
  const WebSettings& settings = service_->settings;
  return fmt::format("http://{}/{}", settings.listen.text(),
                     is_loopback(settings.listen.host) && settings.hosts.empty()
                         ? ""
                         : "#token=" + settings.token);
}

}  // namespace beatd::bridge
