#pragma once

#include <sndfile.hh>

#include "support/folder.hpp"
#include "support/stage.hpp"

namespace beatd::test {

/// A stage with a folder of audio files and a show file.
struct ShowStage : Stage {
  using Stage::Stage;

  void write_audio(const std::string& name, double seconds,
                   const std::function<float(FrameCount)>& sample) const {
    std::vector<float> samples(static_cast<std::size_t>(std::llround(seconds * 48'000)));
    for (std::size_t frame = 0; frame < samples.size(); ++frame) {
      samples[frame] = sample(static_cast<FrameCount>(frame));
    }
    SndfileHandle(folder.path(name), SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1, 48'000)
        .writef(samples.data(), std::ssize(samples));
  }
  void write_level(const std::string& name, double seconds, float level) const {
    write_audio(name, seconds, [level](FrameCount) { return level; });
  }
  void load_show(std::string_view text) { say("load " + folder.write("show.toml", text)); }
  [[nodiscard]] float sample_at(double seconds) const {
    return audio.at(static_cast<std::size_t>(std::llround(seconds * 48'000)));
  }

  Folder folder;
};

/// `name@seconds` for each event.
inline std::string timetable(const Log& log) {
  std::string text;
  for (const Dispatch& each : log) {
    text += fmt::format("{}{}@{:g}", text.empty() ? "" : " ", each.event.name,
                        seconds_of(each.event.heard_at));
  }
  return text;
}

}  // namespace beatd::test
