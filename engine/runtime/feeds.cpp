#include "runtime/feeds.hpp"

#include <algorithm>

#include "beatd/error.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "beatd/words/topics.hpp"

namespace beatd {
namespace {

constexpr std::size_t kMaxFeeds = 1024;
constexpr std::size_t kMaxPrefixesOfFeed = 4096;

/// The front of a prefix that names a feed: `grid/16n/`, `lead/350ms/cue/`. Empty if the prefix
/// stops short of that, or its events are always sent.
std::string feed_name(std::string_view prefix) {
  const auto parts = words::split(prefix, '/');
  const std::size_t whole_parts = parts.size() - 1;
  const std::size_t kind = parts[0] == "lead" ? 2 : 0;
  if (kind > 0 && whole_parts >= 2) {
    words::parse_lead(parts[1]);
  }
  if (whole_parts <= kind || (kind == 0 && parts[0] != "grid" && parts[0] != "feature")) {
    return {};
  }
  const std::size_t needed = kind + (parts[kind] == "grid" ? 2 : 1);
  return whole_parts < needed ? std::string{} : std::string(prefix.data(), parts[needed].data());
}

}  // namespace

Feeds::Feed& Feeds::start(const std::string& key, const words::Topic& topic,
                          const Timeline& timeline, DaemonTime now) {
  auto feed = feeds_.find(key);
  if (feed == feeds_.end()) {
    Dispatcher dispatcher(topic.selector, topic.lead, now);
    dispatcher.poll(timeline, now - Nanoseconds{1});
    feed =
        feeds_.emplace(key, Feed{std::move(dispatcher), wire::EventWriter{topic.lead_text}}).first;
  }
  return feed->second;
}

void Feeds::always_send(EventKind kind, const Timeline& timeline, DaemonTime now) {
  const Selector all = Selector::all(kind);
  start(all.topic_start(), {all}, timeline, now).permanent = true;
}

void Feeds::subscribe(const std::string& prefix, const Timeline& timeline, DaemonTime now) {
  const bool only_wants = prefix.starts_with(words::kWantTopic);
  const std::string name = only_wants ? "feature/" : feed_name(prefix);
  if (name.empty()) {
    return;
  }
  if (feeds_.size() + wanted_.size() >= kMaxFeeds && (!feeds_.contains(name) || only_wants)) {
    throw Error("1024 different leads, grids and features are already being sent");
  }
  const words::Topic topic = words::parse_topic(name);
  const auto join = [&](const std::string& key, const Selector& selector) {
    Feed& feed = start(key, {selector, topic.lead, topic.lead_text}, timeline, now);
    if (feed.prefixes.size() >= kMaxPrefixesOfFeed) {
      throw Error("4096 different topics of that lead or grid are already subscribed to");
    }
    feed.prefixes.insert(prefix);
  };
  if (topic.selector.kind != EventKind::feature) {
    join(name, topic.selector);
    return;
  }
  const Selector family =
      words::parse_topic(only_wants ? prefix.substr(words::kWantTopic.size()) : prefix).selector;
  wanted_[prefix] = family.name;
  for (const std::string_view each :
       only_wants ? std::span<const std::string_view>{} : feature_names()) {
    if (const std::string feature = family.name.substr(0, family.name.rfind('.') + 1).append(each);
        family.matches_name(feature)) {
      join(name + feature, {.kind = EventKind::feature, .name = feature});
    }
  }
}

std::set<std::string> Feeds::wanted_features() const {
  std::set<std::string> names;
  for (const auto& [prefix, name] : wanted_) {
    names.insert(name);
  }
  return names;
}

void Feeds::unsubscribe(const std::string& prefix) {
  wanted_.erase(prefix);
  std::erase_if(feeds_, [&](auto& entry) {
    return !entry.second.permanent && entry.second.prefixes.size() == 1 &&
           entry.second.prefixes.contains(prefix);
  });
  for (auto& [name, feed] : feeds_) {
    feed.prefixes.erase(prefix);
  }
}

std::vector<Feeds::Message> Feeds::poll(const Timeline& timeline, DaemonTime now) {
  return gather([&](Dispatcher& each) { return each.poll(timeline, now); });
}

std::vector<Feeds::Message> Feeds::hold(Frame unrendered, DaemonTime now) {
  return gather([&](Dispatcher& each) { return each.hold(unrendered, now); });
}

std::vector<Feeds::Message> Feeds::abandon(DaemonTime now) {
  return gather([&](Dispatcher& each) { return each.abandon(now); });
}

std::vector<Feeds::Message> Feeds::gather(
    const std::function<std::vector<Dispatch>(Dispatcher&)>& take) {
  std::vector<std::pair<Feed*, Dispatch>> due;
  for (auto& [name, feed] : feeds_) {
    for (Dispatch& dispatch : take(feed.dispatcher)) {
      due.emplace_back(&feed, std::move(dispatch));
    }
  }
  std::ranges::stable_sort(due, sent_before, &std::pair<Feed*, Dispatch>::second);

  std::vector<Message> messages;
  for (auto& [feed, dispatch] : due) {
    if (auto event = feed->writer.write(dispatch.event)) {
      messages.push_back({std::move(*event), std::move(dispatch)});
    }
  }
  return messages;
}

DaemonTime Feeds::next_due(const ClockMap& clock) const {
  DaemonTime next = DaemonTime::max();
  for (const auto& [name, feed] : feeds_) {
    next = std::min(next, feed.dispatcher.next_due(clock));
  }
  return next;
}

}  // namespace beatd
