// An ALSA plug-in that behaves like a sound card: one opener, 16 bits, one rate. It is set up with
//   pcm.NAME { type card folder "FOLDER" rate 48000 }
// It is unplugged while FOLDER/unplugged exists, and a stream is suspended once by FOLDER/suspend.
// The left channel of what it plays is added to FOLDER/played.
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <sys/file.h>
#include <sys/timerfd.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

struct Card {
  snd_pcm_ioplug_t plug{};
  std::string folder;
  int played = -1;  ///< Its lock stands for the card being in use.
  Clock::time_point started_at{};
  bool broken = false;

  static Card& of(snd_pcm_ioplug_t* plug) { return *static_cast<Card*>(plug->private_data); }
  [[nodiscard]] bool is_unplugged() const {
    return access((folder + "/unplugged").c_str(), F_OK) == 0;
  }
};

int start(snd_pcm_ioplug_t* plug) {
  Card::of(plug).started_at = Clock::now();
  const auto period = static_cast<long>(plug->period_size * 1'000'000'000 / plug->rate) + 1;
  const itimerspec ticks{{0, period}, {0, period}};
  return timerfd_settime(plug->poll_fd, 0, &ticks, nullptr);
}

snd_pcm_sframes_t pointer(snd_pcm_ioplug_t* plug) {
  const Card& card = Card::of(plug);
  if (plug->state != SND_PCM_STATE_RUNNING) {
    return static_cast<snd_pcm_sframes_t>(plug->hw_ptr);
  }
  const std::chrono::duration<double> time = Clock::now() - card.started_at;
  const auto frames = static_cast<snd_pcm_uframes_t>(time.count() * plug->rate);
  return frames > plug->appl_ptr ? -EPIPE : static_cast<snd_pcm_sframes_t>(frames);
}

snd_pcm_sframes_t transfer(snd_pcm_ioplug_t* plug, const snd_pcm_channel_area_t* areas,
                           snd_pcm_uframes_t offset, snd_pcm_uframes_t frames) {
  std::vector<std::int16_t> left(frames);
  for (std::size_t frame = 0; frame < frames; ++frame) {
    left[frame] = static_cast<const std::int16_t*>(areas->addr)[2 * (offset + frame)];
  }
  [[maybe_unused]] const auto written = write(Card::of(plug).played, left.data(), 2 * frames);
  return static_cast<snd_pcm_sframes_t>(frames);
}

/// Like the kernel, it answers each poll of a broken stream at once, with an error.
int poll_events(snd_pcm_ioplug_t* plug, pollfd* /*polled*/, unsigned /*count*/,
                unsigned short* events) {
  Card& card = Card::of(plug);
  if (!card.broken && (card.is_unplugged() || unlink((card.folder + "/suspend").c_str()) == 0)) {
    card.broken = true;
    snd_pcm_ioplug_set_state(
        plug, card.is_unplugged() ? SND_PCM_STATE_DISCONNECTED : SND_PCM_STATE_SUSPENDED);
  }
  std::uint64_t ticks = 0;
  *events = card.broken                                     ? POLLOUT | POLLERR
            : read(plug->poll_fd, &ticks, sizeof ticks) > 0 ? POLLOUT
                                                            : 0;
  return 0;
}

int close_card(snd_pcm_ioplug_t* plug) {
  const std::unique_ptr<Card> card(&Card::of(plug));
  close(card->played);
  return close(plug->poll_fd);
}

const snd_pcm_ioplug_callback_t& callbacks() {
  static const snd_pcm_ioplug_callback_t all = [] {
    snd_pcm_ioplug_callback_t each{};
    each.start = start;
    each.stop = [](snd_pcm_ioplug_t* /*plug*/) { return 0; };
    each.pointer = pointer;
    each.transfer = transfer;
    each.poll_revents = poll_events;
    each.close = close_card;
    return each;
  }();
  return all;
}

}  // namespace

extern "C" {

SND_PCM_PLUGIN_DEFINE_FUNC(card) {  // NOLINT
  static_cast<void>(root);
  snd_config_t* setting = nullptr;
  const char* folder = nullptr;
  long rate = 0;
  if (stream != SND_PCM_STREAM_PLAYBACK || snd_config_search(conf, "folder", &setting) < 0 ||
      snd_config_get_string(setting, &folder) < 0 ||
      snd_config_search(conf, "rate", &setting) < 0 || snd_config_get_integer(setting, &rate) < 0) {
    return -EINVAL;
  }
  auto card = std::make_unique<Card>(Card{.folder = folder});
  if (card->is_unplugged()) {
    return -ENODEV;
  }
  card->played =
      open((card->folder + "/played").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (flock(card->played, LOCK_EX | LOCK_NB) != 0) {
    close(card->played);
    return -EBUSY;
  }
  snd_pcm_ioplug_t& plug = card->plug;
  plug.version = SND_PCM_IOPLUG_VERSION;
  plug.name = "mock card";
  plug.flags = SND_PCM_IOPLUG_FLAG_BOUNDARY_WA;
  plug.poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
  plug.poll_events = POLLIN;
  plug.callback = &callbacks();
  plug.private_data = card.release();
  if (const int failure = snd_pcm_ioplug_create(&plug, name, stream, mode); failure < 0) {
    close_card(&plug);
    return failure;
  }
  for (const auto& [parameter, only] : std::array<std::pair<int, unsigned>, 4>{
           {{SND_PCM_IOPLUG_HW_ACCESS, SND_PCM_ACCESS_MMAP_INTERLEAVED},
            {SND_PCM_IOPLUG_HW_FORMAT, SND_PCM_FORMAT_S16},
            {SND_PCM_IOPLUG_HW_CHANNELS, 2},
            {SND_PCM_IOPLUG_HW_RATE, static_cast<unsigned>(rate)}}}) {
    snd_pcm_ioplug_set_param_list(&plug, parameter, 1, &only);
  }
  snd_pcm_ioplug_set_param_minmax(&plug, SND_PCM_IOPLUG_HW_PERIOD_BYTES, 256, 1 << 16);
  snd_pcm_ioplug_set_param_minmax(&plug, SND_PCM_IOPLUG_HW_PERIODS, 2, 16);
  *pcmp = plug.pcm;
  return 0;
}

SND_PCM_PLUGIN_SYMBOL(card)  // NOLINT
}
