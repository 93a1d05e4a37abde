#include "cli/rendered_file.hpp"

#include <fmt/core.h>

#include <fstream>
#include <random>

#include "beatd/words/text.hpp"

namespace beatd::cli {
namespace {

bool is_empty_or_wav(const std::filesystem::path& path) {
  std::string head(12, '\0');
  std::ifstream file(path, std::ios::binary);
  return file && (file.read(head.data(), std::ssize(head)).gcount() == 0 || head.ends_with("WAVE"));
}

}  // namespace

RenderedFile::RenderedFile(const std::filesystem::path& path) : path_(path), draft_(path) {
  std::error_code missing;
  if (const auto folder = path.parent_path();
      !folder.empty() && !std::filesystem::is_directory(folder, missing)) {
    throw file_error(path, "its folder does not exist");
  }
  const std::string kind = words::lower(path.extension().string());
  if (path == "-" || kind == ".mp3" || kind == ".ogg" || kind == ".flac" || kind == ".opus") {
    throw file_error(path, "--out writes a WAV file; give it a name that ends in .wav");
  }
  const auto status = std::filesystem::status(path, missing);
  if (std::filesystem::is_regular_file(status)) {
    if (!is_empty_or_wav(path)) {
      throw file_error(path, "--out would overwrite this file, which is not a WAV file");
    }
    path_ = std::filesystem::is_symlink(path) ? std::filesystem::canonical(path) : path;
  } else if (std::filesystem::exists(status)) {
    return;
  }
  draft_ = fmt::format("{}.{:08x}.part", path_.string(), std::random_device{}());
  reserved_.emplace(path_);
}

RenderedFile::~RenderedFile() {
  wav_.reset();
  if (std::error_code ignored; reserved_) {
    std::filesystem::remove(draft_, ignored);
  }
}

void RenderedFile::begin(SampleRate rate, FrameCount frames) {
  if (reserved_) {
    reserved_->check_unwanted();
  }
  wav_.emplace(draft_, rate, frames);
}

void RenderedFile::keep() {
  wav_.reset();
  if (!reserved_) {
    return;
  }
  reserved_->check_unwanted();
  std::error_code failure;
  if (const auto old = std::filesystem::status(path_, failure); !failure) {
    std::filesystem::permissions(draft_, old.permissions(), failure);
  }
  std::filesystem::rename(draft_, path_, failure);
  if (failure) {
    throw file_error(path_, words::lower(failure.message()));
  }
}

}  // namespace beatd::cli
