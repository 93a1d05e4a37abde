// An Ogg file may be several streams, one after another, and libsndfile reads only the first.
#include <fmt/core.h>
#include <ogg/ogg.h>

#include <fstream>
#include <vector>

#include "input/files.hpp"
#include "media/decoders.hpp"

namespace beatd {
namespace {

struct OggPage {
  std::int64_t start = 0;
  int serial = 0;
  long number = 0;
  bool is_first = false;
};

class PageFinder {
 public:
  explicit PageFinder(const std::filesystem::path& path) : file_(path, std::ios::binary) {
    ogg_sync_init(&sync_);
  }
  ~PageFinder() { ogg_sync_clear(&sync_); }
  PageFinder(const PageFinder&) = delete;
  PageFinder& operator=(const PageFinder&) = delete;

  void seek(std::int64_t at) {
    ogg_sync_reset(&sync_);
    file_.clear();
    file_.seekg(at_ = at);
  }

  /// Empty at the end of the file.
  std::optional<OggPage> next() {
    constexpr long kPiece = 8192;
    for (ogg_page page{};;) {
      const long size = ogg_sync_pageseek(&sync_, &page);
      at_ += std::abs(size);
      if (size > 0) {
        return {{at_ - size, ogg_page_serialno(&page), ogg_page_pageno(&page),
                 ogg_page_bos(&page) != 0}};
      }
      if (size == 0) {
        const auto count = file_.read(ogg_sync_buffer(&sync_, kPiece), kPiece).gcount();
        if (count == 0) {
          return std::nullopt;
        }
        ogg_sync_wrote(&sync_, count);
      }
    }
  }

 private:
  std::ifstream file_;
  ogg_sync_state sync_{};
  std::int64_t at_ = 0;
};

/// Judges by pages from all through the file and its last ones, since reading it all would hold up
/// the start of a long song.
bool looks_like_one_stream(PageFinder& pages, std::int64_t size) {
  constexpr std::int64_t kSamples = 8;
  constexpr std::int64_t kLargestPage = 65'307;
  const std::int64_t tail = std::max<std::int64_t>(0, size - kLargestPage);
  std::optional<OggPage> before;
  const auto follows = [&](const OggPage& page) {
    const bool in_order = !before || page.start <= before->start ||
                          (page.serial == before->serial && page.number > before->number);
    before = page;
    return in_order;
  };
  for (std::int64_t sample = 0; sample <= kSamples; ++sample) {
    pages.seek(tail * sample / kSamples);
    for (auto page = pages.next(); page; page = sample == kSamples ? pages.next() : std::nullopt) {
      if (!follows(*page)) {
        return false;
      }
    }
  }
  return true;
}

std::vector<ByteRange> links_of(const std::filesystem::path& path) {
  constexpr std::size_t kMostLinks = 10'000;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path));
  PageFinder pages(path);
  std::vector<ByteRange> links{{0, size}};
  if (looks_like_one_stream(pages, size)) {
    return links;
  }
  pages.seek(0);
  bool among_first = true;  // Streams that sound together all begin with their first pages.
  while (const auto page = pages.next()) {
    if (page->is_first && !among_first) {
      links.back().end = page->start;
      links.push_back({page->start, size});
    }
    if (links.size() > kMostLinks) {
      throw file_error(path, "it is past the limit of 10,000 chained streams");
    }
    among_first = page->is_first;
  }
  return links;
}

class OggChain final : public Decoder {
 public:
  OggChain(std::filesystem::path path, std::vector<ByteRange> links)
      : path_(std::move(path)),
        links_(std::move(links)),
        playing_(open_sndfile(path_, links_.front())),
        format_(playing_->format()) {
    for (std::size_t index = 1; index < links_.size(); ++index) {
      if (const std::string obstacle = add_link(links_[index]); !obstacle.empty()) {
        format_.remark = fmt::format("only {} of its {} chained streams play, since the next {}",
                                     index, links_.size(), obstacle);
        links_.resize(index);
      }
    }
  }

  [[nodiscard]] AudioFormat format() const override { return format_; }

  FrameCount read(std::span<float> stereo) override {
    FrameCount frames = playing_->read(stereo);
    while (2 * frames < std::ssize(stereo) && next_ < links_.size()) {
      playing_ = open_sndfile(path_, links_[next_++]);
      frames += playing_->read(stereo.subspan(2 * static_cast<std::size_t>(frames)));
    }
    return frames;
  }

 private:
  /// Returns why it cannot be played, if it cannot.
  std::string add_link(ByteRange link) try {
    const AudioFormat its = open_sndfile(path_, link)->format();
    if (its.rate != format_.rate) {
      return fmt::format("is at {} Hz, not {}; convert the file to one rate", its.rate.hertz,
                         format_.rate.hertz);
    }
    format_.frames =
        its.frames && format_.frames ? std::optional(*its.frames + *format_.frames) : std::nullopt;
    format_.truncated = its.truncated;
    return {};
  } catch (const Error&) {
    return "is damaged, or neither Vorbis nor Opus";
  }

  std::filesystem::path path_;
  std::vector<ByteRange> links_;
  std::unique_ptr<Decoder> playing_;
  AudioFormat format_;
  std::size_t next_ = 1;
};

}  // namespace

std::unique_ptr<Decoder> open_ogg(const std::filesystem::path& path) {
  std::vector<ByteRange> links = links_of(path);
  if (links.size() == 1) {
    return open_sndfile(path);
  }
  return std::make_unique<OggChain>(path, std::move(links));
}

}  // namespace beatd
