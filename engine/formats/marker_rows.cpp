#include "formats/marker_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "beatd/words/text.hpp"
#include "formats/lines.hpp"
#include "formats/marker_checks.hpp"

namespace beatd {
namespace {

bool parse_ramp(std::string_view cell) {
  const std::string text = words::lower(cell);
  if (text == "yes" || text == "true" || text == "1" || text == "x" || text == "ramp") {
    return true;
  }
  if (text == "no" || text == "false" || text == "0") {
    return false;
  }
  throw Error(fmt::format("ramp must be yes or no, not '{}'", words::printable(cell)));
}

TimeScale with_unit(TimeScale scale, TimeUnit of_heading) {
  if (of_heading > TimeUnit::unclear || scale.unit == TimeUnit::unstated) {
    scale.unit = of_heading;
  }
  return scale;
}

}  // namespace

MarkerRows::MarkerRows(MarkerColumns columns, const MapOptions& options, MapFile& map)
    : columns_(std::move(columns)),
      options_(options),
      map_(map),
      time_(columns_.find(ColumnRole::time).value()),
      format_(columns_.find(ColumnRole::time_format)),
      end_(columns_.find(ColumnRole::end)),
      duration_(columns_.find(ColumnRole::duration)),
      unit_in_doubt_(!format_ &&
                     with_unit(options.scale, columns_[time_].unit).unit == TimeUnit::unstated) {
  if (columns_.size() > kMostColumns) {
    throw Error("it is past the limit of 1,000 columns");
  }
}

/// Audition says in each row how its times are written.
TimeScale MarkerRows::scale_of(const TableRow& row) const {
  TimeScale scale = options_.scale;
  const std::string format = format_ ? words::lower(row.cell(*format_)) : "";
  if (format.ends_with("hz") || format == "samples") {
    scale.unit = TimeUnit::samples;
    if (format != "samples") {
      const double hertz = need_number(format.substr(0, format.size() - 2), "a sample rate");
      scale.rate = SampleRate{static_cast<int>(std::clamp(hertz, 1.0, 1e7))};
    }
  } else if (format.contains("fps") && is_timecode(row.cell(time_))) {
    scale.fps =
        parse_frame_rate(format.substr(std::min(format.find_first_of("123456789"), format.size())));
  } else if (!format.empty() && !format.ends_with("cimal") && format != "dezimal") {
    throw Error(
        fmt::format("the time format '{}' cannot be read; export as decimal, samples or "
                    "timecode",
                    words::printable(format)));
  }
  return scale;
}

MarkPlace MarkerRows::place_in(const TableRow& row, std::size_t column, TimeScale scale) const {
  MarkPlace place = parse_time_cell(row.cell(column), with_unit(scale, columns_[column].unit));
  if (const auto rest = row.cell(column + 1);
      !rest.empty() && columns_[column + 1].role == ColumnRole::rest) {
    const double count = need_number(with_decimal_point(rest), "a number");
    if (auto* bar = std::get_if<BarBeat>(&place)) {
      bar->beat = count;
    } else if (auto* minutes = std::get_if<SongTime>(&place)) {
      *minutes += words::checked_song_time(count);
    }
  }
  if (auto* time = std::get_if<SongTime>(&place); time != nullptr && !options_.start.empty()) {
    scale.unit = TimeUnit::seconds;
    *time -= parse_clock_cell(options_.start, scale);
  }
  return place;
}

void MarkerRows::read(const TableRow& row) {
  const std::string_view first = row.cell(0);
  const bool has_time = !row.cell(time_).empty();
  if (first.starts_with('#') && (time_ == 0 || !has_time)) {
    return;
  }
  if (first == "\\" && !map_.cues.empty()) {  // Audacity's frequency range for the label above.
    map_.cues.back().payload["low_hz"] = with_decimal_point(row.cell(1));
    map_.cues.back().payload["high_hz"] = with_decimal_point(row.cell(2));
  } else if (is_total(first) && (time_ == 0 || !has_time)) {
    map_.warn("this row was taken for a total, not a cue", row.line);
  } else if (!has_time || row.cell(time_) != columns_[time_].heading) {  // Not the header again.
    try {
      at_line(row.line, [&] { read_marks(row); });
    } catch (const LineError& error) {
      // Without one of its tempo changes, all the later beats would be wrong.
      if (!options_.forgiving || columns_.find(ColumnRole::bpm) ||
          columns_.find(ColumnRole::meter)) {
        throw;
      }
      first_fault_ = first_fault_.value_or(error);
      map_.warn(std::string(error.what()) + "; this cue is left out", row.line);
    }
  }
}

/// Throws if another column could be the time as well, and gives a different one.
void MarkerRows::check_rival(const TableRow& row, std::size_t column, const TimeScale& scale,
                             const CueMark& cue) const {
  const std::string_view cell = row.cell(column);
  const MarkerColumn& rival = columns_[column];
  const bool plausible =
      looks_like_time(cell) && (rival.rank >= columns_[time_].rank || cell.contains(':'));
  const auto differs = [&] {
    try {
      return are_other_times(place_in(row, column, scale), cue.at);
    } catch (const Error&) {
      return true;
    }
  };
  if (plausible && differs()) {
    throw Error(two_times(columns_, column));
  }
}

/// In a cue sheet, a cue whose end cannot be read is still worth having as a point.
void MarkerRows::read_extent(const TableRow& row, const TimeScale& scale, CueMark& cue) try {
  if (end_ && !row.cell(*end_).empty()) {
    if (columns_[*end_].rank == 1 && words::to_number(row.cell(*end_)) &&
        row.cell(time_).contains(':')) {
      throw Error(fmt::format("{} could be an end or a fade; call it 'end' or 'fade'",
                              columns_.called(*end_)));
    }
    cue.end = place_in(row, *end_, scale);  // Beside it, a length is rounded or in bars.
  } else if (duration_ && !row.cell(*duration_).empty()) {
    cue.duration =
        parse_clock_cell(row.cell(*duration_), with_unit(scale, columns_[*duration_].unit));
  }
} catch (const Error& error) {
  if (!options_.forgiving) {
    throw;
  }
  map_.warn(std::string(error.what()) + "; this cue is given no length", row.line);
}

std::string MarkerRows::reading() const {
  constexpr std::array kRoles{"name",     "time",        "beat", "the rest of it", "end",
                              "duration", "time format", "bpm",  "meter",          "ramp"};
  constexpr std::array kUnits{"seconds", "unclear",      "seconds",     "milliseconds", "seconds",
                              "seconds", "minutes",      "samples",     "frames",       "bars",
                              "bars",    "beats from 0", "beats from 1"};
  std::vector<std::string> parts;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (column >= widest_ && columns_[column].heading.empty()) {
      break;
    }
    if (const auto role = static_cast<std::size_t>(columns_[column].role); role < kRoles.size()) {
      parts.push_back(fmt::format("{} is {}", columns_.called(column), kRoles.at(role)));
    }
  }
  const TimeUnit unit = with_unit(options_.scale, columns_[time_].unit).unit;
  return fmt::format("{}; plain numbers are {}", fmt::join(parts, ", "),
                     format_ ? "as each row says" : kUnits.at(static_cast<std::size_t>(unit)));
}

void MarkerRows::read_marks(const TableRow& row) {
  if (row.cells.size() > columns_.size()) {
    throw Error(
        "this row has more cells than the table has columns; quote any cell that holds the "
        "separator");
  }
  if (row.cell(time_).empty()) {
    throw Error("this row has no time");
  }
  const TimeScale scale = scale_of(row);
  unit_in_doubt_ =
      unit_in_doubt_ && row.cell(time_).find_first_not_of("0123456789") == std::string_view::npos;
  CueMark cue{.name = {}, .at = place_in(row, time_, scale), .line = row.line};
  TempoMark tempo{.at = {}, .line = row.line};
  all_plain_ = all_plain_ && std::holds_alternative<SongTime>(cue.at) &&
               row.cell(time_).find_first_not_of("0123456789.,") == std::string_view::npos;
  widest_ = std::max(widest_, row.cells.size());
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    const std::string& cell = row.cells[index];
    const MarkerColumn& column = columns_[index];
    switch (cell.empty() ? ColumnRole::time : column.role) {
      case ColumnRole::name:
        cue.name = cell;
        break;
      case ColumnRole::beat:
        if (!std::holds_alternative<BarBeat>(cue.at)) {
          throw Error("a row with a beat needs a plain number for its bar");
        }
        std::get<BarBeat>(cue.at).beat = need_number(with_decimal_point(cell), "a beat");
        break;
      case ColumnRole::bpm:
        tempo.bpm = words::parse_bpm(with_decimal_point(cell));
        break;
      case ColumnRole::meter:
        tempo.meter = words::parse_meter(cell);
        break;
      case ColumnRole::ramp:
        tempo.ramp = parse_ramp(cell);
        break;
      case ColumnRole::rival:
        check_rival(row, index, scale, cue);
        [[fallthrough]];
      case ColumnRole::payload:
        cue.payload[column.heading.empty() ? fmt::format("column{}", index + 1) : column.heading] =
            cell;
        break;
      default:
        break;
    }
  }
  read_extent(row, scale, cue);
  tempo.at = cue.at;
  const bool sets_tempo = tempo.bpm || tempo.meter;
  if (sets_tempo) {
    map_.add(std::move(tempo));
  }
  if (!sets_tempo || !cue.name.empty()) {
    map_.add(std::move(cue));
  }
}

void MarkerRows::finish() {
  map_.reading = reading();
  if (map_.cues.empty() && first_fault_) {
    throw LineError(*first_fault_);
  }
  if (map_.cues.empty()) {
    return;
  }
  drop_total(map_);
  if (all_plain_ && options_.time_column.empty() && !columns_[time_].heading.empty() &&
      !columns_.find(ColumnRole::rest)) {
    doubt_plain_times(columns_, options_, map_);
  }
  if (unit_in_doubt_) {
    doubt_seconds(options_, map_);
  }
}

}  // namespace beatd
