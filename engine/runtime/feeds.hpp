#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "beatd/dispatcher.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/topics.hpp"

namespace beatd {

/// Works out what to publish, for the topics that are wanted. It touches no socket or clock, so
/// the daemon, `render` and the tests all get their events from it.
///
/// A feed is one dispatcher for every player and name of one kind and lead. ZeroMQ does the rest
/// of the filtering, so subscriptions that overlap share a feed and nothing is sent twice.
/// Features are many and dense, so each of those has a feed of its own.
class Feeds {
 public:
  struct Message {
    v1::Event event;  ///< Complete but for sent_at_ns.
    Dispatch source;
  };

  /// Sends every event of a kind from now on, with no lead and whether or not it is subscribed to.
  void always_send(EventKind kind, const Timeline& timeline, DaemonTime now);
  /// Throws Error if the prefix asks for a grid or lead that makes no sense.
  void subscribe(const std::string& prefix, const Timeline& timeline, DaemonTime now);
  void unsubscribe(const std::string& prefix);

  /// What is due by `now`, oldest first.
  std::vector<Message> poll(const Timeline& timeline, DaemonTime now);
  /// Revisions, for when the device has stopped, and for when this run ends without it.
  std::vector<Message> hold(Frame unrendered, DaemonTime now);
  std::vector<Message> abandon(DaemonTime now);
  [[nodiscard]] DaemonTime next_due(const ClockMap& clock) const;
  [[nodiscard]] std::set<std::string> wanted_features() const;
  [[nodiscard]] std::size_t size() const { return feeds_.size(); }

 private:
  struct Feed {
    Dispatcher dispatcher;
    wire::EventWriter writer{};
    bool permanent = false;
    std::set<std::string> prefixes{};
  };

  Feed& start(const std::string& key, const words::Topic& topic, const Timeline& timeline,
              DaemonTime now);
  std::vector<Message> gather(const std::function<std::vector<Dispatch>(Dispatcher&)>& take);

  std::map<std::string, Feed> feeds_;          ///< By the start of their topics.
  std::map<std::string, std::string> wanted_;  ///< The feature that each prefix asks for.
};

}  // namespace beatd
