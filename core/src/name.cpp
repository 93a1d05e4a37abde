#include "beatd/name.hpp"

#include <mutex>
#include <set>

namespace beatd {

Name::Name(const std::string& text) {
  static std::mutex mutex;
  static auto* const names = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  text_ = &*names->insert(text).first;
}

}  // namespace beatd
