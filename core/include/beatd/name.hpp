#pragma once

#include <string>
#include <string_view>

namespace beatd {

/// The name of a segment or meter. Each different one is stored once and never freed, so a view
/// of it stays valid after its plan has gone.
class Name {
 public:
  Name(const std::string& text);
  Name(const char* text = "") : Name(std::string(text)) {}

  [[nodiscard]] const std::string& text() const { return *text_; }
  operator std::string_view() const { return *text_; }

 private:
  const std::string* text_;
};

}  // namespace beatd
