#include "devices/steady_lead.hpp"

#include <algorithm>
#include <utility>

namespace beatd {
namespace {

using namespace std::chrono_literals;

/// Three seconds of them, in which the plug-in asks the server twice.
constexpr std::size_t kReportsJudged = 15;
/// How far the plug-in's figure strays by itself. With PipeWire, a cycle comes on top.
constexpr Nanoseconds kPulseAudioStray = 4ms;
constexpr Nanoseconds kPipeWireStray = 15ms;
/// Two surveys of the same server can differ by this much.
constexpr Nanoseconds kSurveyError = 1500us;

Nanoseconds time_of(FrameCount frames, const SoundServer& server) {
  return nanoseconds(static_cast<double>(frames) / server.rate.hertz);
}

}  // namespace

SteadyLead::SteadyLead(const SoundServer& server, Nanoseconds queued, Surveyor survey)
    : queued_(queued),
      tolerance_(server.is_pipewire ? kPipeWireStray + time_of(server.cycle, server)
                                    : kPulseAudioStray),
      survey_(std::move(survey)),
      lead_(lead_for(server)) {}

Nanoseconds SteadyLead::lead_for(const SoundServer& server) const {
  return queued_ + time_of(server.added_frames + server.cycle, server) + server.delay;
}

Nanoseconds SteadyLead::in_place_of(Nanoseconds reported) {
  longest_reported_ = std::max(longest_reported_.load(), reported);
  return lead_;
}

bool SteadyLead::reports_agree_with(Nanoseconds lead) const {
  return !usual_report_ || std::chrono::abs(*usual_report_ - lead) < tolerance_;
}

bool SteadyLead::review(bool clock_jumped) {
  jumped_ = jumped_ || clock_jumped;
  if (const Nanoseconds reported = longest_reported_.exchange({}); reported > 0ns) {
    reports_.push_back(reported);
  }
  if (reports_.size() >= kReportsJudged) {
    std::ranges::sort(reports_);
    usual_report_ = reports_[reports_.size() / 2];
    reports_.clear();
    if (!is_surveying() && (std::exchange(jumped_, false) || !reports_agree_with(lead_))) {
      surveying_ = std::async(std::launch::async, survey_);
    }
  }
  if (!is_surveying() || surveying_.wait_for(0s) != std::future_status::ready) {
    return false;
  }
  const auto server = surveying_.get();
  Nanoseconds lead = server ? lead_for(*server) : lead_.load();
  // The user may have moved this stream to another sink than the survey's.
  lead = reports_agree_with(lead) ? lead : usual_report_.value_or(lead);
  if (std::chrono::abs(lead - lead_.load()) < kSurveyError) {
    return false;
  }
  lead_ = lead;
  return true;
}

}  // namespace beatd
