#include "formats/foreign.hpp"

#include <fmt/core.h>

#include <span>

#include "beatd/words/text.hpp"

namespace beatd {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExportMidi =
    "export a MIDI file for its tempo and markers, or its markers as CSV";
constexpr std::string_view kExportAudio = "export its sound as WAV, FLAC or Ogg";
constexpr std::string_view kSaveAsCsv = "save its table as CSV";
constexpr std::string_view kUnpack = "unpack it, and name what is inside";
constexpr std::string_view kConvertChart =
    "convert it to an osu!, StepMania or .chart file, or to a table of names and times";
constexpr std::string_view kBringMap =
    "a map is a table of names and times, a MIDI file or a chart";

struct ForeignFormat {
  std::string_view what;
  std::string_view advice;
  std::string_view start{};  ///< What it begins with, after `offset` bytes.
  std::string_view holds{};  ///< What is also somewhere near its start.
  std::size_t offset = 0;

  [[nodiscard]] bool matches(std::string_view head) const {
    return head.size() > offset && head.substr(offset).starts_with(start) && head.contains(holds);
  }
  [[noreturn]] void refuse() const {
    throw Error(fmt::format("it is {}, which beatd does not read; {}", what, advice));
  }
};

constexpr ForeignFormat kBinaryFormats[] = {  // NOLINT(modernize-avoid-c-arrays)
    {"an Excel workbook", kSaveAsCsv, "PK\3\4", "xl/"},
    {"a Word document", kSaveAsCsv, "PK\3\4", "word/"},
    {"an OpenDocument file", kSaveAsCsv, "PK\3\4", "vnd.oasis.opendocument"},
    {"a Numbers spreadsheet", kSaveAsCsv, "PK\3\4", ".iwa"},
    {"a Studio One song", kExportMidi, "PK\3\4", "metainfo.xml"},
    {"a DAWproject file", kExportMidi, "PK\3\4", "project.xml"},
    {"an osu! archive (.osz)", "unzip it, and name the folder or a .osu file", "PK\3\4", ".osu"},
    {"a ZIP archive", kUnpack, "PK\3\4"},
    {"a 7-Zip archive", kUnpack, "7z\xBC\xAF"},
    {"a RAR archive", kUnpack, "Rar!\x1A"},
    {"a tar archive", kUnpack, "ustar\0"sv, "", 257},
    {"an old Office document", kSaveAsCsv, "\xD0\xCF\x11\xE0"},
    {"a PDF document", kSaveAsCsv, "%PDF-"},
    {"a rich text document", "save it as plain text", "{\\rtf"},
    {"a picture", kBringMap, "\x89PNG"},
    {"a picture", kBringMap, "\xFF\xD8\xFF"},
    {"a picture", kBringMap, "GIF89a"},
    {"an FL Studio project", kExportMidi, "FLhd"},
    {"a Cubase or Nuendo project", kExportMidi, "NUND", "RIFF", 8},
    {"a Bitwig project", kExportMidi, "BtWg"},
    {"a Logic project", kExportMidi, "#G\xC0\xAB"},
    {"a Pro Tools session", "export its session info as text", "\0030010111100101011"},
    {"an Audacity project", "export its labels and its audio", "AUDY", "SQLite format 3", 68},
    {"an SQLite database", kSaveAsCsv, "SQLite format 3"},
    {"a Sonic Visualiser session or a bzip2 archive", "export the layer as CSV", "1AY&SY", "BZh",
     4},
    {"a Rekordbox analysis file", "give the tempo with --bpm and --first-downbeat", "PMAI"},
    {"a MIDI 2.0 clip", "export a standard MIDI file", "SMF2CLIP"},
    {"a Guitar Pro score", kExportMidi, "FICHIER GUITAR PRO", "", 1},
    {"a Guitar Pro score", kExportMidi, "BCFZ"},
    {"a Sibelius score", kExportMidi, "\x0FSIBELIUS"},
    {"a Clone Hero package (.sng)", "unpack it, and name the folder", "SNGPKG"},
    {"a Rock Band package", "extract its notes.mid and its audio", "CON \x01"},
    {"a Rocksmith package", kConvertChart, "PSAR\0"sv},
    {"a Wwise bank", kExportAudio, "BKHD"},
    {"a Wwise package", kExportAudio, "AKPK"},
    {"an FMOD bank", kExportAudio, "FSB5"},
    {"an FMOD bank", kExportAudio, "FEV ", "RIFF", 8},
    {"a SoundFont", "render your MIDI file with it to WAV", "sfbk", "RIFF", 8},
    {"a tracker module", kExportAudio, "Extended Module:"},
    {"a tracker module", kExportAudio, "IMPM"},
    {"a tracker module", kExportAudio, "SCRM", "\x1A", 44},
    {"a tracker module", kExportAudio, "M.K.", "\0"sv, 1080},
    {"an Unreal asset", "export the data table as CSV or JSON", "\xC1\x83\x2A\x9E"},
    {"a Unity bundle", kExportAudio, "UnityFS\0"sv}};

constexpr ForeignFormat kTextFormats[] = {  // NOLINT(modernize-avoid-c-arrays)
    {"the description of a Beat Saber level", kConvertChart, "{", "\"_beatsperminute\""},
    {"a Friday Night Funkin' chart", kConvertChart, "{", "\"sectionnotes\""},
    {"a level of A Dance of Fire and Ice", kConvertChart, "{", "\"angledata\""},
    {"a level of A Dance of Fire and Ice", kConvertChart, "{", "\"pathdata\""},
    {"a Malody chart", kConvertChart, "{", "\"mode_ext\""},
    {"a Phigros chart", kConvertChart, "{", "\"judgelinelist\""},
    {"a bmson chart", kConvertChart, "{", "\"sound_channels\""},
    {"a JAMS annotation", "export one annotation as CSV", "{", "\"annotation_metadata\""},
    {"an OpenTimelineIO timeline", "export its markers as CSV or EDL", "{", "\"otio_schema\""},
    {"a BMS chart", kConvertChart, "", "\n#playlevel "},
    {"a BMS chart", kConvertChart, "", "\n#wav01 "},
    {"a K-Shoot Mania chart", kConvertChart, "", "\n0000|00|"},
    {"a K-Shoot Mania chart", kConvertChart, "title=", "\n--\n"},
    {"a Taiko chart (.tja)", kConvertChart, "", "\n#start\n"},
    {"a DWI chart", "save it from StepMania as .sm", "#", "\n#single:"},
    {"an UltraStar song", kConvertChart, "#", "\n#gap:"},
    {"a Quaver chart", kConvertChart, "audiofile:"},
    {"an Arcaea chart", kConvertChart, "audiooffset:"},
    {"an osu! storyboard", "name a .osu file", "[events]", "//storyboard layer"},
    {"the description of a Clone Hero song", "name its folder", "[song]"},
    {"a SubStation Alpha subtitle file", "save it as SRT or WebVTT", "[script info]"},
    {"a Praat TextGrid", kSaveAsCsv, "file type = \"ootextfile"},
    {"a PLS playlist", "save it as M3U", "[playlist]"},
    {"a playlist", "name it by itself, with the ending .m3u", "#extm3u"},
    {"a pointer that Git LFS left", "fetch the file with git lfs pull", "version https://git-lfs"}};

constexpr ForeignFormat kXmlFormats[] = {  // NOLINT(modernize-avoid-c-arrays)
    {"a MusicXML score", kExportMidi, "score-"},
    {"a MuseScore score", kExportMidi, "museScore"},
    {"a Final Cut Pro timeline", "export its markers as CSV", "fcpxml"},
    {"a Premiere or Final Cut timeline", "export its markers as CSV", "xmeml"},
    {"a Premiere project", "export its markers as CSV", "PremiereData"},
    {"a Rekordbox library", "give the tempo with --bpm and --first-downbeat", "DJ_PLAYLISTS"},
    {"a Traktor library", "give the tempo with --bpm and --first-downbeat", "NML"},
    {"an Ardour session", kExportMidi, "Session"},
    {"an LMMS project", kExportMidi, "lmms-project"},
    {"a Cubase track archive", kExportMidi, "tracklist"},
    {"an Audition session", "export its markers as CSV", "sesx"},
    {"a web page", kBringMap, "html"}};

void refuse_any(std::span<const ForeignFormat> formats, std::string_view head) {
  for (const ForeignFormat& format : formats) {
    if (format.matches(head)) {
      format.refuse();
    }
  }
}

}  // namespace

void refuse_foreign_bytes(std::string_view bytes) { refuse_any(kBinaryFormats, bytes); }

void refuse_foreign_text(std::string_view head, const MapOptions& options) {
  const auto holds = [&](std::string_view part) { return head.contains(part); };
  if (head.starts_with('{') &&
      (holds("\"_notes\"") || holds("\"colornotes\"") ||
       (holds("\"_version\"") && holds("\"_time\""))) &&
      options.scale.unit == TimeUnit::unstated) {
    throw Error(
        "it is a Beat Saber level, whose times count beats; to read it as a table, give "
        "--time-unit beats-from-0, and its tempo with --bpm");
  }
  refuse_any(kTextFormats, head);
}

void refuse_xml(std::string_view root) {
  refuse_any(kXmlFormats, root);
  ForeignFormat{fmt::format("an XML document of the kind '{}'", words::printable(root)), kBringMap}
      .refuse();
}

}  // namespace beatd
