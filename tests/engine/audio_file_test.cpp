#include "media/audio_file.hpp"

#include <sndfile.hh>

#include "support/folder.hpp"
#include "support/stage.hpp"

namespace beatd::test {
namespace {

constexpr FrameCount kFileFrames = 150'000;

/// A chirp, so that a shift of even one frame shows.
float chirp(FrameCount frame) {
  return 0.5F *
         static_cast<float>(std::sin(std::pow(static_cast<double>(frame + 20'000), 2) * 6e-7));
}

std::string write_audio(const Folder& folder, int format, int channels = 2, int only_channel = -1) {
  std::string path = folder.path("audio.bin");
  SndfileHandle file(path, SFM_WRITE, format, channels, 48'000);
  std::vector<float> samples;
  for (FrameCount frame = 0; frame < kFileFrames; ++frame) {
    for (int channel = 0; channel < channels; ++channel) {
      samples.push_back(only_channel < 0 || only_channel == channel ? chirp(frame) : 0);
    }
  }
  EXPECT_EQ(file.writef(samples.data(), kFileFrames), kFileFrames);
  return path;
}

class Formats : public testing::TestWithParam<int> {
 protected:
  Folder folder;
};
INSTANTIATE_TEST_SUITE_P(
    Each, Formats,
    testing::Values(SF_FORMAT_WAV | SF_FORMAT_PCM_16, SF_FORMAT_AIFF | SF_FORMAT_PCM_24,
                    SF_FORMAT_FLAC | SF_FORMAT_PCM_16, SF_FORMAT_OGG | SF_FORMAT_VORBIS,
                    SF_FORMAT_OGG | SF_FORMAT_OPUS, SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III));

TEST_P(Formats, KeepLeftAndRightApart) {
  for (const int channel : {0, 1}) {
    const AudioFile file(write_audio(folder, GetParam(), 2, channel));
    file.finish();
    std::array<std::vector<float>, 2> sides{std::vector<float>(2000), std::vector<float>(2000)};
    ASSERT_TRUE(file.read(90'001, sides[0], sides[1]));
    EXPECT_GT(std::ranges::max(sides.at(channel)), 0.4F);
    EXPECT_LT(std::ranges::max(sides.at(1 - channel)), 0.05F);
  }
}

TEST_P(Formats, AreReadWholeAndAlignedInAnyOrder) {
  const AudioFile file(write_audio(folder, GetParam()));
  file.finish();
  EXPECT_EQ(file.rate().frames(file.length()), kFileFrames);
  EXPECT_EQ(file.take_fault(), "");
  std::vector<float> left(2000);
  std::vector<float> right(2000);
  for (const FrameCount first : {140'000, 7'777, 90'001}) {
    ASSERT_TRUE(file.read(first, left, right));
    const auto mismatch = [&](FrameCount shift) {
      double sum = 0;
      for (FrameCount i = 0; i < 2000; ++i) {
        sum += std::pow(left[i] - chirp(first + i + shift), 2) / 2000;
      }
      return sum;
    };
    EXPECT_LT(mismatch(0), 1e-3);
    EXPECT_LT(mismatch(0), std::min(mismatch(-1), mismatch(1)));
  }
}

TEST_P(Formats, PlayWhatIsThereAndSaySoOnceWhenTruncated) {
  const std::string path = write_audio(folder, GetParam());
  std::filesystem::resize_file(path, std::filesystem::file_size(path) * 3 / 4);
  const AudioFile file(path);
  file.finish();
  EXPECT_LT(file.rate().frames(file.length()), kFileFrames);
  EXPECT_THAT(file.take_fault(), HasSubstr("truncated"));
  EXPECT_EQ(file.take_fault(), "");
}

TEST(AudioFiles, MonoAndTheCentreOfSurroundReachBothSides) {
  const Folder folder;
  const std::array<std::array<int, 3>, 3> cases{{{SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1, 0},
                                                 {SF_FORMAT_WAV | SF_FORMAT_FLOAT, 6, 2},
                                                 {SF_FORMAT_OGG | SF_FORMAT_VORBIS, 6, 1}}};
  for (const auto& [format, channels, centre] : cases) {
    std::vector<float> left(2000);
    std::vector<float> right(2000);
    AudioFile(write_audio(folder, format, channels, centre)).read(0, left, right);
    EXPECT_GT(std::ranges::max(left), 0.1);
    EXPECT_THAT(left, testing::Pointwise(testing::FloatNear(0.01F), right));
  }
}

TEST(AudioFiles, WhatIsNotAudioGetsOneClearLine) {
  const Folder folder;
  const auto error = [](const std::string& path) { return error_of([&] { AudioFile{path}; }); };
  EXPECT_THAT(error(folder.path("gone.ogg")), HasSubstr("gone.ogg: no such file"));
  EXPECT_THAT(error(folder.write("text.wav", "only some words")), HasSubstr("not audio"));
  EXPECT_THAT(error(folder.write("empty.mp3", "")), HasSubstr("not audio"));
  EXPECT_THAT(error(folder.path("")), HasSubstr("folder"));
}

}  // namespace
}  // namespace beatd::test
