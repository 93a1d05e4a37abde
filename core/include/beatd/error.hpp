#pragma once

#include <stdexcept>

namespace beatd {

/// A fault in what a user gave us. The message is one line, fit to show as it is.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace beatd
