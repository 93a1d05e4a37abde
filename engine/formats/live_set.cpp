// The tempo, meters and locators of an Ableton Live set, whose places are in quarter notes.
#include "formats/foreign.hpp"
#include "formats/formats.hpp"
#include "formats/lines.hpp"
#include "formats/meter_changes.hpp"
#include "formats/timeline.hpp"
#include "formats/xml.hpp"

namespace beatd {
namespace {

struct Breakpoint {
  double quarter = 0;
  double value = 0;
  bool curved = false;
};
using Envelope = std::vector<Breakpoint>;

/// The tempo or the meter on the master track.
struct LiveControl {
  std::optional<double> manual{};
  std::string id{};  ///< By which its envelope is found, since Live 10.
  Envelope own{};    ///< Before that, it holds its envelope itself.
};

/// Takes `start/` off a path that begins with it.
bool descend(std::string_view& path, std::string_view start) {
  const bool inside =
      path.starts_with(start) && path.size() > start.size() && path[start.size()] == '/';
  path.remove_prefix(inside ? start.size() + 1 : 0);
  return inside;
}

/// Live holds the tempo of a ramp through each sixteenth note, and so do these events.
std::vector<TimingEvent> tempo_steps(const Envelope& envelope) {
  std::vector<TimingEvent> steps;
  for (auto point = envelope.begin(); point != envelope.end(); ++point) {
    check_bpm(point->value);
    steps.push_back({point->quarter, TimingEvent::Kind::bpm, point->value});
    const auto next = std::next(point);
    if (next == envelope.end() || next->value == point->value) {
      continue;
    }
    const double length = next->quarter - point->quarter;
    check_mark_count(steps.size() + static_cast<std::size_t>(4 * length));
    for (auto step = std::llround(std::floor(4 * point->quarter)) + 1;
         static_cast<double>(step) < 4 * next->quarter; ++step) {
      const double quarter = static_cast<double>(step) / 4;
      steps.push_back({quarter, TimingEvent::Kind::bpm,
                       std::lerp(point->value, next->value, (quarter - point->quarter) / length)});
    }
  }
  return steps;
}

class LiveSetReader {
 public:
  void read(const XmlElement& element) {
    std::string_view path = element.path;
    if (!path.contains('/') && path != "Ableton") {
      refuse_xml(path);
    }
    if (!descend(path, "Ableton/LiveSet")) {
      return;
    }
    if (descend(path, "Locators/Locators")) {
      read_locator(path, element.attribute("Value"));
    } else if (descend(path, "MasterTrack") || descend(path, "MainTrack")) {
      read_master(path, element);
    }
  }

  MapFile finish() {
    const Envelope tempo = envelope_of(tempo_);
    if (tempo.empty()) {
      throw Error("this Ableton file has no tempo; save the whole Live set, or export a MIDI file");
    }
    if (std::ranges::any_of(tempo, &Breakpoint::curved)) {
      map_.warn("a curved tempo ramp was read as a straight one, so later beats may be off");
    }
    std::vector<MeterChange> meters;
    for (const Breakpoint& point : envelope_of(meter_)) {
      // One number counts through 1/1 to 99/1, then 1/2 and so on: 201 is 4/4.
      meters.push_back(
          {point.quarter, std::fmod(point.value, 99) + 1, std::exp2(std::floor(point.value / 99))});
    }
    map_.timing = {tempo_from_events(0, tempo.front().value, tempo_steps(tempo), map_),
                   meters_from_changes(std::move(meters), map_)};
    return std::move(map_);
  }

 private:
  void read_locator(std::string_view path, std::string_view value) {
    if (path == "Locator") {
      map_.add(CueMark{.name = {}, .at = Quarters{}});
    } else if (path == "Locator/Time") {
      map_.cues.back().at = Quarters{need_number(value, "a locator's place")};
    } else if (path == "Locator/Name") {
      map_.cues.back().name = as_cue_name(value);
    } else if (path == "Locator/Annotation" && !value.empty()) {
      map_.cues.back().payload["note"] = value;
    }
  }

  void read_master(std::string_view path, const XmlElement& element) {
    if (path == "AutomationEnvelopes/Envelopes/AutomationEnvelope") {
      envelopes_.emplace_back();
      check_mark_count(++points_);
    } else if (descend(path, "AutomationEnvelopes/Envelopes/AutomationEnvelope")) {
      if (path == "EnvelopeTarget/PointeeId") {
        envelopes_.back().first = element.attribute("Value");
      } else if (descend(path, "Automation/Events")) {
        add_point(element, envelopes_.back().second);
      }
    } else if (descend(path, "DeviceChain/Mixer") || descend(path, "MasterChain/Mixer")) {
      if (descend(path, "Tempo")) {
        read_control(path, element, tempo_);
      } else if (descend(path, "TimeSignature")) {
        read_control(path, element, meter_);
      }
    }
  }

  void read_control(std::string_view path, const XmlElement& element, LiveControl& control) {
    if (path == "Manual") {
      control.manual = need_number(element.attribute("Value"), "a number");
    } else if (path == "AutomationTarget") {
      control.id = element.attribute("Id");
    } else if (descend(path, "ArrangerAutomation/Events")) {
      add_point(element, control.own);
    }
  }

  /// The first point lies years before the start, and holds the opening value.
  void add_point(const XmlElement& element, Envelope& envelope) {
    if (element.path.ends_with("/FloatEvent") || element.path.ends_with("/EnumEvent")) {
      const auto bent = [&](const char* x, const char* y) {
        return element.attribute(x) != element.attribute(y);
      };
      envelope.push_back(
          {std::max(0.0, need_number(element.attribute("Time"), "a place")),
           need_number(element.attribute("Value"), "a number"),
           bent("CurveControl1X", "CurveControl1Y") || bent("CurveControl2X", "CurveControl2Y")});
      check_mark_count(++points_);
    }
  }

  [[nodiscard]] Envelope envelope_of(const LiveControl& control) const {
    Envelope envelope = control.own;
    for (const auto& [id, points] : envelopes_) {
      if (id == control.id && !points.empty()) {
        envelope = points;
      }
    }
    if (envelope.empty() && control.manual) {
      envelope.push_back({0, *control.manual});
    }
    std::ranges::stable_sort(envelope, {}, &Breakpoint::quarter);
    return envelope;
  }

  MapFile map_{.format = "Ableton Live set"};
  LiveControl tempo_;
  LiveControl meter_;
  std::vector<std::pair<std::string, Envelope>> envelopes_;  ///< With the id of their control.
  std::size_t points_ = 0;
};

}  // namespace

MapFile read_live_set(std::string_view bytes, const MapOptions& /*options*/) {
  LiveSetReader reader;
  for_each_element(bytes, [&](const XmlElement& element) { reader.read(element); });
  return reader.finish();
}

}  // namespace beatd
