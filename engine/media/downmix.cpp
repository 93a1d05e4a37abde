#include "media/downmix.hpp"

#include <algorithm>
#include <string>

namespace beatd {
namespace {

// Speakers, one letter each: Left, Right, Centre, lFe, and l, r, c for surrounds.
constexpr std::array kWaveOrder{"LRC", "LRlr", "LRClr", "LRCFlr", "LRCFclr", "LRCFlrlr"};
constexpr std::array kVorbisOrder{"LCR", "LRlr", "LCRlr", "LCRlrF", "LCRlrcF", "LCRlrlrF"};

char speaker_of(int position) {
  switch (position) {
    case SF_CHANNEL_MAP_LEFT:
    case SF_CHANNEL_MAP_FRONT_LEFT:
    case SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER:
      return 'L';
    case SF_CHANNEL_MAP_RIGHT:
    case SF_CHANNEL_MAP_FRONT_RIGHT:
    case SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER:
      return 'R';
    case SF_CHANNEL_MAP_REAR_LEFT:
    case SF_CHANNEL_MAP_SIDE_LEFT:
      return 'l';
    case SF_CHANNEL_MAP_REAR_RIGHT:
    case SF_CHANNEL_MAP_SIDE_RIGHT:
      return 'r';
    case SF_CHANNEL_MAP_LFE:
      return 'F';
    default:
      return 'C';
  }
}

std::string speakers(SNDFILE* file, const SF_INFO& info) {
  const auto channels = static_cast<std::size_t>(info.channels);
  std::vector<int> map(channels);
  std::string layout;
  if (channels > 2 && sf_command(file, SFC_GET_CHANNEL_MAP_INFO, map.data(),
                                 static_cast<int>(channels * sizeof(int))) == SF_TRUE) {
    std::ranges::transform(map, std::back_inserter(layout), speaker_of);
  } else if (channels > 2 && channels - 3 < kWaveOrder.size()) {
    const bool ogg = (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_OGG;
    layout = (ogg ? kVorbisOrder : kWaveOrder).at(channels - 3);
  } else {
    for (std::size_t channel = 0; channel < channels; ++channel) {
      layout += channel % 2 == 0 ? 'L' : 'R';
    }
  }
  return layout;
}

std::array<float, 2> weights_of(char speaker) {
  constexpr float kHalfPower = 0.70710678F;
  switch (speaker) {
    case 'L':
      return {1, 0};
    case 'R':
      return {0, 1};
    case 'l':
      return {kHalfPower, 0};
    case 'r':
      return {0, kHalfPower};
    case 'C':
      return {kHalfPower, kHalfPower};
    case 'c':
      return {0.5F, 0.5F};
    default:
      return {0, 0};
  }
}

}  // namespace

std::vector<std::array<float, 2>> downmix_weights(SNDFILE* file, const SF_INFO& info) {
  if (info.channels == 1) {
    return {{1, 1}};
  }
  std::vector<std::array<float, 2>> weights;
  std::array<float, 2> total{};
  for (const char speaker : speakers(file, info)) {
    weights.push_back(weights_of(speaker));
    total = {total[0] + weights.back()[0], total[1] + weights.back()[1]};
  }
  const float scale = 1 / std::max({1.0F, total[0], total[1]});
  for (auto& weight : weights) {
    weight = {weight[0] * scale, weight[1] * scale};
  }
  return weights;
}

}  // namespace beatd
