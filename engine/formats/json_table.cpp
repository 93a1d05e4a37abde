// A table as JSON: each object in an array is a row, and its keys are the headings.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/marker_rows.hpp"

namespace beatd {
namespace {

/// Counts the lines that the parser has read, which it does not tell.
struct LineCounter {
  using iterator_category = std::input_iterator_tag;  // NOLINT(readability-identifier-naming)
  using value_type = char;                            // NOLINT(readability-identifier-naming)
  using difference_type = std::ptrdiff_t;             // NOLINT(readability-identifier-naming)
  using pointer = const char*;                        // NOLINT(readability-identifier-naming)
  using reference = const char&;                      // NOLINT(readability-identifier-naming)

  const char* at;
  std::size_t* line;

  const char& operator*() const { return *at; }
  bool operator==(const LineCounter& other) const { return at == other.at; }
  LineCounter& operator++() {
    *line += *at++ == '\n' ? 1 : 0;
    return *this;
  }
};

/// Keeps only the cells, since a tree of a million objects would be slow to build.
class RowCollector final : public nlohmann::json::json_sax_t {
 public:
  struct Cell {
    std::uint32_t column;
    std::uint32_t size;  ///< In `texts`.
  };
  struct Row {
    std::size_t line;
    std::size_t end;  ///< In `cells`.
  };

  explicit RowCollector(MapFile& map) : map_(map) {}

  std::size_t line = 1;
  std::vector<std::string> headings;
  std::vector<Cell> cells;
  std::string texts;
  std::vector<Row> rows;

  bool null() override { return value(""); }
  bool boolean(bool truth) override { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) override { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) override { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return value(text); }
  bool string(std::string& text) override { return value(text); }
  bool binary(nlohmann::json::binary_t& /*bytes*/) override { return false; }
  bool key(std::string& name) override {
    levels_.back().key = name;
    return true;
  }
  bool start_array(std::size_t /*size*/) override { return open(true); }
  bool start_object(std::size_t /*size*/) override { return open(false); }
  bool end_array() override { return close(); }
  bool end_object() override { return close(); }
  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    throw Error("this is not JSON: " + words::printable(split_once(error.what(), ':').second));
  }

 private:
  struct Level {
    bool is_array;
    std::string key{};
    std::size_t count = 0;
  };

  void step() {
    if (!levels_.empty() && levels_.back().is_array) {
      levels_.back().key = std::to_string(levels_.back().count++);
    }
  }

  bool open(bool is_array) {
    constexpr std::size_t kDeepest = 32;
    if (levels_.size() == kDeepest) {
      throw Error("it is nested deeper than the limit of 32");
    }
    step();
    if (!row_level_ && !is_array && !levels_.empty() && levels_.back().is_array) {
      row_level_ = levels_.size();
      rows.push_back({line, 0});
      check_mark_count(rows.size());
    }
    levels_.push_back({is_array});
    return true;
  }

  bool close() {
    levels_.pop_back();
    if (row_level_ == levels_.size()) {
      rows.back().end = cells.size();
      row_level_.reset();
    }
    return true;
  }

  /// A nested value goes under a heading such as `Offset.X`.
  bool value(std::string_view text) {
    step();
    std::string heading;
    for (std::size_t level = row_level_.value_or(0); level < levels_.size(); ++level) {
      heading += (heading.empty() ? "" : ".") + levels_[level].key.substr(0, kLongestCueName);
    }
    if (!row_level_) {
      map_.warn(fmt::format("'{}' is outside any row, and was ignored", words::printable(heading)),
                line);
      return true;
    }
    const auto [column, is_new] = columns_.try_emplace(heading, headings.size());
    if (is_new) {
      headings.push_back(heading);
    }
    if (headings.size() > kMostColumns) {
      throw Error("it is past the limit of 1,000 columns");
    }
    cells.push_back(
        {static_cast<std::uint32_t>(column->second), static_cast<std::uint32_t>(text.size())});
    texts += text;
    return true;
  }

  MapFile& map_;
  std::vector<Level> levels_;
  std::optional<std::size_t> row_level_;
  std::unordered_map<std::string, std::size_t> columns_;
};

}  // namespace

MapFile read_json_table(std::string_view text, const MapOptions& options) {
  MapFile map{.format = "JSON table"};
  RowCollector table(map);
  try {
    nlohmann::json::sax_parse(LineCounter{text.data(), &table.line},
                              LineCounter{text.data() + text.size(), &table.line}, &table);
  } catch (const Error& error) {
    throw LineError(error.what(), table.line);
  }
  if (table.rows.empty() && map.warnings.empty()) {
    return map;
  }
  const auto columns = columns_of_header(table.headings, options.time_column);
  if (!columns) {
    throw Error(
        "no rows with a time were found; it should be an array of objects with a key such "
        "as 'time', 'ms' or 'CuePosition', or the one that --time-column names");
  }
  map.cues.reserve(table.rows.size());
  MarkerRows rows(*columns, options, map);
  std::vector<std::string> cells;
  std::size_t next = 0;
  std::string_view texts = table.texts;
  for (const RowCollector::Row& row : table.rows) {
    cells.clear();
    for (; next < row.end; ++next) {
      const RowCollector::Cell cell = table.cells[next];
      cells.resize(std::max<std::size_t>(cells.size(), cell.column + 1));
      cells[cell.column] = words::trim(texts.substr(0, cell.size));
      texts.remove_prefix(cell.size);
    }
    if (!cells.empty()) {
      rows.read({cells, row.line});
    }
  }
  rows.finish();
  return map;
}

}  // namespace beatd
