#include "server/status_news.hpp"

#include <fmt/core.h>

#include "beatd/words/text.hpp"

namespace beatd {

std::vector<StatusNews> news_between(const Condition& before, const Condition& now) {
  std::vector<StatusNews> news;
  if (now.buffer_growths != before.buffer_growths) {
    news.push_back({"buffer_grown"});
  }
  if (now.device_plays != before.device_plays) {
    news.push_back(now.device_plays
                       ? StatusNews{"device_back", {}, "the audio device is running again"}
                       : StatusNews{"device_lost", {}, "the audio device has stopped"});
  }
  if (now.device != before.device) {
    news.push_back({"device_changed",
                    {{"device", now.device}},
                    fmt::format("the sound now goes to '{}'", words::printable(now.device))});
  }
  if (now.dropouts != before.dropouts) {
    news.push_back({"dropout"});
  }
  if (now.extra_latency != before.extra_latency) {
    news.push_back({"latency"});
  }
  for (const auto& [player, cause] : now.silences) {
    if (const auto old = before.silences.find(player);
        old == before.silences.end() || old->second != cause) {
      news.push_back({"sound_lost",
                      {{"player", player}, {"cause", cause}},
                      fmt::format("player '{}' is silent: {}", words::printable(player), cause)});
    }
  }
  for (const auto& [player, cause] : before.silences) {
    if (!now.silences.contains(player)) {
      news.push_back({"sound_back",
                      {{"player", player}},
                      fmt::format("player '{}' has all the audio that it needs now",
                                  words::printable(player))});
    }
  }
  return news;
}

}  // namespace beatd
