// beatd's whole mixer against libsoxr's variable-rate mode, on the same audio, turn by turn.
#include <fmt/core.h>
#include <soxr.h>

#include <numbers>

#include "conductor/conductor.hpp"
#include "mix/mixer.hpp"
#include "support/music.hpp"

namespace beatd::test {
namespace {

constexpr FrameCount kOutputFrames = 48'000LL * 4;
constexpr FrameCount kSourceFrames = kOutputFrames * 5;
constexpr FrameCount kBlock = 256;
using Signal = std::function<float(FrameCount)>;

struct Run {
  std::vector<float> stereo = std::vector<float>(2 * kOutputFrames);
  double ns_per_frame = 0;

  void time(const std::function<void(FrameCount, std::span<float>)>& fill) {
    const auto start = std::chrono::steady_clock::now();
    for (FrameCount frame = 0; frame < kOutputFrames; frame += kBlock) {
      fill(frame, std::span(stereo).subspan(2 * frame, 2 * kBlock));
    }
    ns_per_frame = to_seconds(std::chrono::steady_clock::now() - start) * 1e9 / kOutputFrames;
  }
};

Run ours(const Signal& signal, double speed) {
  Conductor conductor({}, 0);
  conductor.submit({.steps = {{action::Load{show_of(song(score_at(120), kSourceFrames, signal))}},
                              {action::Speed{speed}}}});
  const Plan& plan = *conductor.plan();
  const BlockSet blocks = blocks_for(plan, {}, {kOutputFrames});
  Mixer mixer;
  Run run;
  run.time([&](FrameCount frame, std::span<float> out) { mixer.mix(plan, blocks, {frame}, out); });
  return run;
}

Run theirs(const Signal& signal, double speed) {
  std::vector<float> source;
  for (FrameCount frame = 0; frame < kSourceFrames; ++frame) {
    source.insert(source.end(), {signal(frame), -signal(frame)});
  }
  const auto quality = soxr_quality_spec(SOXR_HQ, SOXR_VR);
  soxr_t soxr = soxr_create(kMaxSpeed, 1, 2, nullptr, nullptr, &quality, nullptr);
  soxr_set_io_ratio(soxr, speed, 0);
  std::size_t read = 0;
  Run run;
  run.time([&](FrameCount /*frame*/, std::span<float> out) {
    while (!out.empty()) {
      std::size_t used = 0;
      std::size_t made = 0;
      soxr_process(soxr, &source[2 * read], kSourceFrames - read, &used, out.data(), out.size() / 2,
                   &made);
      read += used;
      out = out.subspan(2 * made);
    }
  });
  soxr_delete(soxr);
  return run;
}

/// What is left of the last second once the wanted tone, at any level and phase, is taken away.
double residue_db(const Run& run, double hertz) {
  const auto sample = [&](FrameCount n) { return run.stereo[2 * (kOutputFrames - 48'000 + n)]; };
  const auto angle = [&](FrameCount n) {
    return 2 * std::numbers::pi * hertz * static_cast<double>(n) / 48'000;
  };
  double sine = 0;
  double cosine = 0;
  for (FrameCount n = 0; n < 48'000 && hertz < 24'000; ++n) {
    sine += sample(n) * std::sin(angle(n)) / 24'000;
    cosine += sample(n) * std::cos(angle(n)) / 24'000;
  }
  double power = 0;
  for (FrameCount n = 0; n < 48'000; ++n) {
    power += std::pow(sample(n) - sine * std::sin(angle(n)) - cosine * std::cos(angle(n)), 2);
  }
  return 10 * std::log10(power / 24'000);
}

/// As a JSON object.
std::string compare(double speed) {
  std::string json = fmt::format(R"({{"speed":{})", speed);
  for (const auto& [name, resample] : {std::pair{"beatd", &ours}, {"soxr", &theirs}}) {
    std::vector<double> times;
    double worst = -200;
    for (const double hertz : {100, 1000, 5000, 10'000, 15'000, 19'000, 21'000, 22'000, 23'500}) {
      const Run run = resample(
          [=](FrameCount n) {
            return std::sin(2 * std::numbers::pi * hertz * static_cast<double>(n) / 48'000);
          },
          speed);
      times.push_back(run.ns_per_frame);
      worst = std::max(worst, residue_db(run, hertz * speed));
    }
    std::ranges::sort(times);
    json +=
        fmt::format(R"(,"{0}_ns":{1:.1f},"{0}_db":{2:.0f})", name, times[times.size() / 2], worst);
  }
  return json + "}";
}

}  // namespace
}  // namespace beatd::test

int main() {  // NOLINT(bugprone-exception-escape)
  using beatd::test::compare;
  fmt::print("[{},{},{},{}]\n", compare(0.5), compare(1.1), compare(2), compare(3.7));
}
