#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "beatd/event.hpp"

/// The text forms of topics. The parsers throw Error.
namespace beatd::words {

constexpr std::string_view kDefaultPlayer = "main";
constexpr std::string_view kStatusTopic = "status/";
constexpr std::string_view kPlanTopic = "plan/";
/// The library subscribes to this and a feature's name, to have it worked out but not sent.
constexpr std::string_view kWantTopic = "want/";

/// `beat`, `bar`, `2bars`, `16n`, `8t`, `4d`, `8n,swing=0.6,offset=16n`.
Grid parse_grid(std::string_view text);
/// The number in `2beats` or `1 bar`, for the unit `beat` or `bar`.
std::optional<double> count_of(std::string_view text, std::string_view unit);
/// `350ms`, `-0.1s`, `2beats`.
Lead parse_lead(std::string_view text);
/// A musical topic with no lead: `beat/`, `grid/16n/main/`, `cue/main/attack/`.
Selector parse_selector(std::string_view topic);
/// What a command may wait for: a grid, `cue`, `cue/NAME` or `exit`. Empty for `now`.
std::optional<Selector> parse_boundary(std::string_view text);

/// A musical topic, with or without `lead/LEAD/` or `revised/LEAD/` before it.
struct Topic {
  Selector selector;
  Lead lead{};
  std::string lead_text{};  ///< As it was spelled; empty without a lead.
  bool revisions = false;   ///< It began with `revised/`.
};
Topic parse_topic(std::string_view topic);

/// Picks events as a SUB socket with several subscriptions would: each once, however they overlap.
class TopicFilter {
 public:
  /// With no topics, every musical event.
  explicit TopicFilter(const std::vector<std::string>& topics);

  /// The dispatchers that it takes, each for every player and name.
  [[nodiscard]] const std::vector<Topic>& feeds() const { return feeds_; }
  /// As a SUB socket would subscribe to them.
  [[nodiscard]] const std::vector<std::string>& prefixes() const { return prefixes_; }
  [[nodiscard]] bool wants(std::string_view topic) const;
  [[nodiscard]] bool wants_status() const { return wants_status_; }

 private:
  std::vector<Topic> feeds_;
  std::vector<std::string> prefixes_;
  bool wants_status_ = false;
};

}  // namespace beatd::words
