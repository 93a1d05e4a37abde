#include "formats/xml.hpp"

#define ZLIB_CONST
#include <expat.h>
#include <fmt/core.h>
#include <zlib.h>

#include <exception>
#include <memory>

#include "formats/map_file.hpp"

namespace beatd {
namespace {

constexpr std::size_t kXmlPiece = 1 << 18;
constexpr std::size_t kLargestXml = 500'000'000;
constexpr std::size_t kDeepestXml = 256;
/// The parser keeps every distinct name, and all of one tag. A real document needs under 1 MB.
constexpr std::size_t kParserBytes = 32'000'000;

thread_local std::size_t parser_bytes_left = 0;

void* reallocate_for_parser(void* old, std::size_t size) {
  if (size > parser_bytes_left) {
    return nullptr;
  }
  parser_bytes_left -= size;
  return std::realloc(old, size);  // NOLINT(cppcoreguidelines-no-malloc)
}

void for_each_unzipped_piece(std::string_view bytes,
                             const std::function<void(std::string_view)>& use) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string piece(kXmlPiece, '\0');
  for (int result = Z_OK; result != Z_STREAM_END;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = kXmlPiece;
    result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      throw Error("it is a gzip file that is cut short or damaged");
    }
    if (stream.total_out > kLargestXml) {
      throw Error("unzipped, it is larger than the limit of 500 MB");
    }
    use(std::string_view(piece).substr(0, kXmlPiece - stream.avail_out));
  }
}

class XmlParser {
 public:
  explicit XmlParser(const std::function<void(const XmlElement&)>& visit) : visit_(visit) {
    static constexpr XML_Memory_Handling_Suite kMemory{
        [](std::size_t size) { return reallocate_for_parser(nullptr, size); },
        reallocate_for_parser, std::free};
    parser_bytes_left = kParserBytes;
    parser_.reset(XML_ParserCreate_MM(nullptr, &kMemory, nullptr));
    if (!parser_) {
      throw std::bad_alloc();
    }
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), start, end);
    XML_SetStartDoctypeDeclHandler(parser_.get(), doctype);
  }

  void feed(std::string_view piece, bool is_last) {
    if (XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), is_last ? 1 : 0) ==
        XML_STATUS_OK) {
      return;
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    const XML_Error code = XML_GetErrorCode(parser_.get());
    if (code == XML_ERROR_NO_MEMORY) {
      throw Error("one tag of its XML, or the names of all, are past the limit of 32 MB");
    }
    if (!has_root_) {
      throw Error("it holds no XML; if it is an archive, unpack it and name what is inside");
    }
    throw LineError(fmt::format("its XML is damaged: {}", XML_ErrorString(code)),
                    XML_GetCurrentLineNumber(parser_.get()));
  }

 private:
  /// No exception may pass through the C library.
  template <class Step>
  void guard(Step step) {
    try {
      if (!failure_) {
        step();
      }
    } catch (...) {
      failure_ = std::current_exception();
      XML_StopParser(parser_.get(), XML_FALSE);
    }
  }

  static void start(void* data, const char* name, const char** attributes) {
    auto& self = *static_cast<XmlParser*>(data);
    self.guard([&] {
      if (self.parents_.size() == kDeepestXml) {
        throw Error("it is nested deeper than the limit of 256");
      }
      self.parents_.push_back(self.path_.size());
      self.path_.append(self.path_.empty() ? "" : "/").append(name);
      self.visit_({self.path_, attributes});
      self.has_root_ = true;
    });
  }

  static void end(void* data, const char* /*name*/) {
    if (auto& self = *static_cast<XmlParser*>(data); !self.failure_) {
      self.path_.resize(self.parents_.back());
      self.parents_.pop_back();
    }
  }

  /// A document type can define entities that grow without bound. It also names the root.
  static void doctype(void* data, const char* root, const char* /*system*/, const char* /*id*/,
                      int /*has_subset*/) {
    auto& self = *static_cast<XmlParser*>(data);
    self.guard([&] {
      const char* none = nullptr;
      self.visit_({root, &none});
      throw Error("XML with a DOCTYPE is not read");
    });
  }

  const std::function<void(const XmlElement&)>& visit_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{nullptr, XML_ParserFree};
  std::string path_;
  std::vector<std::size_t> parents_;  ///< The length of each one's path.
  bool has_root_ = false;
  std::exception_ptr failure_;
};

}  // namespace

std::string_view XmlElement::attribute(std::string_view name) const {
  for (const char* const* each = attributes; *each != nullptr; each += 2) {
    if (each[0] == name) {
      return each[1];
    }
  }
  return {};
}

void for_each_element(std::string_view bytes, const std::function<void(const XmlElement&)>& visit) {
  XmlParser parser(visit);
  const auto feed = [&](std::string_view piece) { parser.feed(piece, false); };
  if (bytes.starts_with("\x1F\x8B")) {
    // Unzipping is far quicker than parsing, so a bomb is found by a first pass.
    for_each_unzipped_piece(bytes, [](std::string_view /*piece*/) {});
    for_each_unzipped_piece(bytes, feed);
  } else {
    for (std::size_t at = 0; at < bytes.size(); at += kXmlPiece) {
      feed(bytes.substr(at, kXmlPiece));
    }
  }
  parser.feed({}, true);
}

}  // namespace beatd
