#include "devices/alsa.hpp"

#include <alsa/asoundlib.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <regex>

namespace beatd {
namespace {

/// Whether a card's name is the start of `listed`.
bool is_card(int number, const std::string& listed) {
  char* name = nullptr;
  const bool same =
      snd_card_get_name(number, &name) == 0 && listed.starts_with(std::string(name) + ": ");
  std::free(name);
  return same;
}

/// Empty if there is none. ALSA's names can hold arguments that write files and run programs, so
/// only a card or a plain word is let through.
std::string pcm_named(const std::string& name) {
  constexpr std::size_t kLongestName = 256;
  const std::size_t bracket = name.rfind('(');
  const std::string ending = name.substr(std::min(bracket, name.size()), kLongestName);
  if (std::smatch found; std::regex_match(ending, found, std::regex(R"(\(hw:(\d{1,3})(,\d+)\))"))) {
    int card = std::stoi(found.str(1));
    if (!is_card(card, name)) {
      for (card = -1; snd_card_next(&card) == 0 && card >= 0 && !is_card(card, name);) {
      }
    }
    return card >= 0 ? fmt::format("hw:{}{}", card, found.str(2)) : "";
  }
  const bool is_word = std::ranges::all_of(
      name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
  return is_word ? name : "";
}

/// The plug-in may lie beneath others, and only a dump shows them all.
AlsaRoute::Plugin plugin_of(snd_pcm_t* pcm) {
  snd_output_t* output = nullptr;
  if (snd_output_buffer_open(&output) < 0) {
    return AlsaRoute::Plugin::none;
  }
  snd_pcm_dump(pcm, output);
  char* start = nullptr;
  const std::size_t size = snd_output_buffer_string(output, &start);
  const std::string dump(start, size);
  snd_output_close(output);
  return dump.contains("PulseAudio") ? AlsaRoute::Plugin::pulse
         : dump.contains("PipeWire") ? AlsaRoute::Plugin::pipewire
                                     : AlsaRoute::Plugin::none;
}

}  // namespace

std::optional<AlsaRoute> find_alsa_route(const std::string& name) {
  AlsaRoute route{.pcm = pcm_named(name), .rate = {}};
  snd_pcm_t* pcm = nullptr;
  snd_pcm_hw_params_t* space = nullptr;
  if (route.pcm.empty() ||
      snd_pcm_open(&pcm, route.pcm.c_str(), SND_PCM_STREAM_PLAYBACK, SND_PCM_NONBLOCK) < 0) {
    return std::nullopt;
  }
  const std::unique_ptr<snd_pcm_t, int (*)(snd_pcm_t*)> closer(pcm, snd_pcm_close);
  snd_pcm_hw_params_alloca(&space);
  unsigned rate = 48'000;
  unsigned channels = 2;
  if (snd_pcm_hw_params_any(pcm, space) < 0 ||
      snd_pcm_hw_params_set_rate_resample(pcm, space, 0) < 0 ||
      snd_pcm_hw_params_set_rate_near(pcm, space, &rate, nullptr) < 0 ||
      snd_pcm_hw_params_set_channels_near(pcm, space, &channels) < 0) {
    return std::nullopt;
  }
  route.plugin = plugin_of(pcm);
  route.rate = {static_cast<int>(rate)};
  route.channels = static_cast<int>(channels);
  return route;
}

void with_alsa_hidden(const std::function<void()>& code) {
  snd_config_t* hidden = nullptr;
  snd_config_t* devices = nullptr;
  snd_config_t* dummy = nullptr;
  // PortAudio asserts that there is at least one name, though it need not open.
  if (snd_config_update() < 0 || snd_config_top(&hidden) < 0 ||
      snd_config_make_compound(&devices, "pcm", 0) < 0 || snd_config_add(hidden, devices) < 0 ||
      snd_config_make_compound(&dummy, "none", 0) < 0 || snd_config_add(devices, dummy) < 0) {
    code();
    return;
  }
  std::swap(snd_config, hidden);
  code();
  std::swap(snd_config, hidden);
  snd_config_unref(hidden);
}

}  // namespace beatd
