// A read-only view of a folder, through FUSE. Everything on it hangs while FOLDER/stall exists, and
// reads fail while FOLDER/fail does. A read hangs if it starts past the number in FOLDER/stall-at,
// and short of the last 8 kB, where tags are looked for. Usage: mock_disk FOLDER MOUNT_POINT
#include <fuse.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

namespace {

constexpr off_t kTagBytes = 8192;

const char* folder = nullptr;

bool exists(const char* name) { return access((std::string(folder) + name).c_str(), F_OK) == 0; }

std::string real_path_after_any_stall(const char* path) {
  while (exists("/stall")) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return folder + std::string(path);
}

int get_attributes(const char* path, struct stat* facts, fuse_file_info* /*file*/) {
  return stat(real_path_after_any_stall(path).c_str(), facts) == 0 ? 0 : -errno;
}

int open_file(const char* /*path*/, fuse_file_info* file) {
  file->direct_io = 1;  // So that no read is served from the kernel's cache.
  return 0;
}

int read_file(const char* path, char* bytes, std::size_t size, off_t offset,
              fuse_file_info* /*file*/) {
  const int file = open(real_path_after_any_stall(path).c_str(), O_RDONLY);
  const off_t end = lseek(file, 0, SEEK_END);
  for (off_t limit = 0; std::ifstream(std::string(folder) + "/stall-at") >> limit &&
                        offset > limit && offset < end - kTagBytes;) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  const auto count = exists("/fail") ? -1 : pread(file, bytes, size, offset);
  close(file);
  return count < 0 ? -EIO : static_cast<int>(count);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    return EXIT_FAILURE;
  }
  folder = argv[1];
  fuse_operations operations{};
  operations.getattr = get_attributes;
  operations.open = open_file;
  operations.read = read_file;
  std::string foreground = "-f";
  std::array arguments{argv[0], foreground.data(), argv[2]};
  return fuse_main(static_cast<int>(arguments.size()), arguments.data(), &operations, nullptr);
}
