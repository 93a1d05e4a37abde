#include <fmt/core.h>

#include <filesystem>

#include "beatd/platform.hpp"
#include "parts.hpp"

namespace beatd {
namespace {

using namespace std::chrono_literals;

constexpr auto kLaunchPatience = 30s;

std::string daemon_program(const std::string& chosen) {
  if (const char* named = std::getenv("BEATD_PROGRAM"); !chosen.empty() || named != nullptr) {
    return chosen.empty() ? named : chosen;
  }
  for (const std::string& folder : platform::own_folders()) {
    for (const char* name : {"beatd", "beatd/beatd"}) {
      if (std::error_code ignored; std::filesystem::is_regular_file(folder + "/" + name, ignored)) {
        return folder + "/" + name;
      }
    }
  }
  return "beatd";
}

/// Returns its control endpoint.
std::string start_daemon(std::vector<std::string> words, zmq::socket_ref lifeline) {
  const std::string program = words.front();
  std::packaged_task<int()> run(
      [words = std::move(words)] { return platform::run_program(words); });
  std::future<int> status = run.get_future();
  std::thread(std::move(run)).detach();  // It lasts as long as the daemon, and then reaps it.

  for (const auto limit = ClientTime::clock::now() + kLaunchPatience;
       ClientTime::clock::now() < limit;) {
    const bool ended = status.wait_for(0s) == std::future_status::ready;
    wire::wait_readable({lifeline}, 50ms);
    if (const auto frames = wire::receive(lifeline); frames.size() == 2) {
      return frames[0].to_string_view() == "ready" ? frames[1].to_string()
                                                   : throw Error(frames[1].to_string());
    }
    if (const int code = ended ? status.get() : 0; ended) {
      throw Error(
          code < 0
              ? fmt::format(
                    "cannot run '{}'; put beatd beside the game or on PATH, or set BEATD_PROGRAM",
                    program)
              : fmt::format("'{}' ended at once, with status {}", program, code));
    }
  }
  throw Error(fmt::format("'{}' did not start within 30 s", program));
}

}  // namespace

Client Client::launch(const std::string& show, LaunchOptions options) {
  constexpr const char* kFreePort = "tcp://127.0.0.1:*";
  auto lifeline = std::make_unique<client::Lifeline>();
  lifeline->socket().bind(kFreePort);
  std::vector<std::string> words{daemon_program(options.program),
                                 "--parent",
                                 lifeline->socket().get(zmq::sockopt::last_endpoint),
                                 "play",
                                 "--events",
                                 kFreePort,
                                 "--control",
                                 kFreePort};
  const bool stays_paused = std::ranges::count(options.arguments, "--paused") > 0;
  if (!show.empty()) {
    words.push_back(std::filesystem::absolute(show).string());
  }
  words.insert(words.end(), options.arguments.begin(), options.arguments.end());
  options.client.endpoint = start_daemon(std::move(words), lifeline->socket());

  Client client(std::make_unique<Parts>(std::move(options.client), std::move(lifeline)));
  for (const ClientTime limit = client.now() + 5s; !client.position();
       std::this_thread::sleep_for(1ms)) {
    if (client.now() > limit) {
      throw Error("the daemon started, but does not answer");
    }
  }
  if (!stays_paused) {
    client.resume({.after = 150ms});  // Time for the game to subscribe to the first beat.
  }
  return client;
}

}  // namespace beatd
