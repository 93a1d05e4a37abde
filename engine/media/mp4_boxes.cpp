#include "media/mp4_boxes.hpp"

#include <cmath>
#include <vector>

#include "media/decoders.hpp"

namespace beatd {
namespace {

class Boxes {
 public:
  explicit Boxes(std::istream& file) : file_(file) {}

  /// Big-endian. What lies past the end of the file reads as 0.
  std::int64_t number(std::int64_t at, int size) {
    file_.clear();
    file_.seekg(at);
    std::uint64_t value = 0;
    for (int index = 0; index < size; ++index) {
      value = value << 8 | static_cast<std::uint64_t>(std::max(0, file_.get()));
    }
    return static_cast<std::int64_t>(value & 0xFFFF'FFFF'FFFF);
  }

  bool says(std::int64_t at, std::string_view name) {
    std::string bytes(name.size(), '\0');
    file_.clear();
    return file_.seekg(at).read(bytes.data(), std::ssize(bytes)) && bytes == name;
  }

  /// The contents of each box of that name.
  std::vector<ByteRange> all(ByteRange within, std::string_view name) {
    constexpr int kMostBoxes = 100;
    std::vector<ByteRange> found;
    for (int count = 0; within.start + 8 <= within.end && count < kMostBoxes; ++count) {
      const std::int64_t header = number(within.start, 4) == 1 ? 16 : 8;
      const std::int64_t size =
          header == 16 ? number(within.start + 8, 8) : number(within.start, 4);
      if (size < header) {
        break;
      }
      if (says(within.start + 4, name)) {
        found.push_back({within.start + header, within.start + size});
      }
      within.start += size;
    }
    return found;
  }

  /// Empty, at 0, if there is none.
  ByteRange first(ByteRange within, std::string_view name) {
    const std::vector<ByteRange> found = all(within, name);
    return found.empty() ? ByteRange{} : found.front();
  }

  /// The bytes of a time or a length, by the version of the box.
  int width(ByteRange box) { return number(box.start, 1) == 1 ? 8 : 4; }

  /// Of `mvhd` or `mdhd`: the ticks in a second, and the length in ticks.
  std::pair<std::int64_t, std::int64_t> clock(ByteRange box) {
    const std::int64_t at = box.start + 4 + 2 * std::int64_t{width(box)};
    return {number(at, 4), number(at + 4, width(box))};
  }

 private:
  std::istream& file_;
};

}  // namespace

std::optional<AudioFormat> read_mp4_format(std::istream& file) {
  Boxes boxes(file);
  const ByteRange movie = boxes.first({0, file.seekg(0, std::ios::end).tellg()}, "moov");
  for (const ByteRange track : boxes.all(movie, "trak")) {
    const ByteRange media = boxes.first(track, "mdia");
    if (!boxes.says(boxes.first(media, "hdlr").start + 8, "soun")) {
      continue;
    }
    const auto [rate, length] = boxes.clock(boxes.first(media, "mdhd"));
    if (rate <= 0 || rate > INT32_MAX) {
      return std::nullopt;
    }
    AudioFormat format{.rate = {static_cast<int>(rate)}};
    // The one edit skips the encoder's delay. Its own length is rounded, and so is only a check.
    const ByteRange edits = boxes.first(boxes.first(track, "edts"), "elst");
    const auto ticks = static_cast<double>(boxes.clock(boxes.first(movie, "mvhd")).first);
    if (edits.end > 0 && boxes.number(edits.start + 4, 4) == 1 && ticks > 0) {
      const int width = boxes.width(edits);
      const auto seconds = static_cast<double>(boxes.number(edits.start + 8, width)) / ticks;
      const FrameCount whole = length - boxes.number(edits.start + 8 + width, width);
      const double stated = seconds * static_cast<double>(rate);
      if (whole > 0 &&
          std::abs(static_cast<double>(whole) - stated) <= 0.002 * static_cast<double>(rate)) {
        format.frames = whole;
      } else if (stated > 0 && stated < static_cast<double>(whole)) {
        format.frames = std::llround(stated);
      }
    }
    return format;
  }
  return std::nullopt;
}

}  // namespace beatd
