// The usual way in games: play the music, and look at the audio clock once a video frame. It allows
// for the output latency. Usage: polling_game SECONDS FRAMES_A_BEAT. Prints when it saw each beat.
#include <fmt/format.h>
#include <portaudio.h>

#include <atomic>
#include <span>
#include <thread>
#include <vector>

namespace {

struct Music {
  std::int64_t period;
  std::atomic<std::int64_t> mixed{0};

  static int mix(const void* /*input*/, void* output, unsigned long frames,
                 const PaStreamCallbackTimeInfo* /*times*/, PaStreamCallbackFlags /*flags*/,
                 void* self) {
    auto& music = *static_cast<Music*>(self);
    std::int64_t frame = music.mixed;
    for (float& sample : std::span(static_cast<float*>(output), frames)) {
      sample = frame++ % music.period == 0 ? 1 : 0;
    }
    music.mixed = frame;
    return paContinue;
  }
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using Clock = std::chrono::steady_clock;
  const std::vector<std::string> words(argv + 1, argv + argc);
  Music music{std::stol(words.at(1))};
  PaStream* stream = nullptr;
  if (Pa_Initialize() != paNoError) {
    return EXIT_FAILURE;
  }
  const PaStreamParameters output{
      Pa_GetHostApiInfo(Pa_HostApiTypeIdToHostApiIndex(paJACK))->defaultOutputDevice, 1, paFloat32,
      0, nullptr};
  if (Pa_OpenStream(&stream, nullptr, &output, 48'000, 0, paNoFlag, Music::mix, &music) !=
          paNoError ||
      Pa_StartStream(stream) != paNoError) {
    return EXIT_FAILURE;
  }
  const auto latency = std::llround(Pa_GetStreamInfo(stream)->outputLatency * 48'000);
  std::vector<std::int64_t> seen;
  const auto start = Clock::now();
  for (int frame = 0; frame < 60 * std::stoi(words[0]); ++frame) {
    std::this_thread::sleep_until(start + std::chrono::nanoseconds{1'000'000'000LL * frame / 60});
    if (music.mixed - latency > std::ssize(seen) * music.period) {
      seen.push_back(Clock::now().time_since_epoch().count());
    }
  }
  fmt::print("[{}]\n", fmt::join(seen, ","));
  return Pa_Terminate();
}
