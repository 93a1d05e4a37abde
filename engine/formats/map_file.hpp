#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "beatd/error.hpp"
#include "beatd/segment.hpp"
#include "formats/time_cell.hpp"

namespace beatd {

/// Of each kind, in one file.
constexpr std::size_t kMostMarks = 5'000'000;

/// Marks keep their places as written, since bars can be timed only once every map is read.
struct CueMark {
  std::string name;
  MarkPlace at;
  std::optional<MarkPlace> end{};
  SongTime duration{};
  Payload payload{};
  std::size_t line = 0;
};

struct TempoMark {
  MarkPlace at;
  std::optional<double> bpm{};
  bool ramp = false;  ///< The tempo glides here from the mark before.
  std::optional<Meter> meter{};
  /// When the music gets here, if not when the tempo before would bring it: a stop or a jump.
  std::optional<double> seconds{};
  std::size_t line = 0;
};

/// The grid of a whole song.
struct Timing {
  TempoMap tempo;
  MeterMap meters{};
};

/// Something to tell the user about a file. Line 0 is the whole file.
struct Remark {
  std::string text;
  std::size_t line = 0;
};

/// What settles the things that a file leaves open.
struct MapOptions {
  TimeScale scale{};
  std::string start{};     ///< The time or timecode in a table at which the song begins.
  std::string encoding{};  ///< Of text without a byte order mark; UTF-8 if empty.
  std::vector<std::string> note_tracks{};
  std::string difficulty{};
  std::string time_column{};  ///< The heading of the times in a table.
  SongTime song_length = kForever;
  std::string file_name{};  ///< In lower case. It helps only with formats that have no signature.
  bool forgiving = false;   ///< A bad cue is then left out with a warning.
};

/// The games that count time from another sample of an MP3 than beatd does.
enum class Mp3Player { beatd, stepmania, osu };

/// What one file says of a song.
struct MapFile {
  std::filesystem::path path{};
  std::string format{};
  std::string reading{};  ///< What was chosen or assumed, in words.
  std::vector<CueMark> cues{};
  std::vector<TempoMark> tempo{};
  std::optional<Timing> timing{};
  std::optional<double> tagged_bpm{};  ///< It may be rounded, and says nothing of where beats lie.
  std::optional<Region> loop{};
  About about{};
  Mp3Player made_for = Mp3Player::beatd;
  bool has_notes = false;  ///< It has answered --notes or --difficulty.
  bool forgiving = false;  ///< As in MapOptions.
  std::optional<SampleRate> rate{};
  std::string audio{};                     ///< The song's file, as a chart names it.
  std::vector<std::string> note_tracks{};  ///< Those that a MIDI file has, in words.
  std::vector<Remark> warnings{};
  std::size_t text_bytes = 0;

  [[nodiscard]] bool gives_tempo() const {
    return timing ||
           std::ranges::any_of(tempo, [](const TempoMark& mark) { return mark.bpm.has_value(); });
  }
  /// These two enforce the limits.
  void add(CueMark cue);
  void add(TempoMark mark);
  void warn(std::string text, std::size_t line = 0);
  /// Moves the timing, and all that is given in seconds, this much later.
  void delay(double seconds);
};

/// A fault at a line of a file whose name the reader does not know.
class LineError : public Error {
 public:
  LineError(const std::string& cause, std::size_t at_line) : Error(cause), line(at_line) {}
  std::size_t line;
};

/// Runs `read`, and gives this line to any Error that has none.
template <class Read>
auto at_line(std::size_t line, Read read) {
  try {
    return read();
  } catch (const LineError&) {
    throw;
  } catch (const Error& error) {
    throw LineError(error.what(), line);
  }
}

void check_mark_count(std::size_t count);

}  // namespace beatd
