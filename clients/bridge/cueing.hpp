#pragma once

#include "beatd/client.hpp"
#include "bridge/agenda.hpp"

namespace beatd::bridge {

/// An output hears of an event this long before it is due, to have its message ready.
constexpr std::chrono::milliseconds kPreparation{4};

/// The parts of a client that an output uses.
struct Music {
  std::function<Subscription(const std::string& topic, SubscribeOptions options,
                             EventCallback callback)>
      on;
  std::function<std::vector<Event>(const std::string& topic)> active_spans;
  std::function<std::optional<Position>(ClientTime time, std::string_view player)> position_at;
  std::function<ClientTime()> now;
};

/// Those of a client whose output is this much later than the sound; negative for earlier.
Offsets offsets_for(Nanoseconds offset);

/// Turns events into the timed tasks of one output. All of it runs on that output's thread.
class Cueing {
 public:
  using Handler = std::function<void(const Event& event, ClientTime due)>;
  /// A press, and the release that undoes it.
  struct Button {
    std::string key;  ///< Presses with one key are of one button.
    Task press;
    Task release{};
  };

  /// The client has offsets_for(offset).
  Cueing(Music music, Nanoseconds offset)
      : music(std::move(music)), early_(offsets_for(offset).video) {}

  /// Calls the handler just before each event is due. What a stall has made stale is left out.
  void on(const std::string& topic, Handler handler, EventCallback on_cancel = {});
  /// Presses a button for each event, and releases it after `hold` or, for a span, at its end.
  void on_button(const std::string& topic, Nanoseconds hold,
                 std::function<std::optional<Button>(const Event&)> button_for);
  /// For when a daemon has been found: presses the buttons of the spans that are under way.
  void catch_up();
  /// For when the daemon has gone, or the bridge ends: nothing stays pressed.
  void release_all();

  const Music music;
  Agenda agenda;

 private:
  struct Held {
    Task release;
    std::uint64_t press = 0;
    int spans = 0;
  };

  [[nodiscard]] ClientTime due_of(const Event& event) const { return event.local_time - early_; }
  void press(const Button& button, Nanoseconds hold, const std::string& span);
  void end_span(const std::string& span);
  void release(const std::string& key);

  Nanoseconds early_;
  std::map<std::string, Held> held_;
  std::map<std::string, std::string> spans_;  ///< The key that each open span holds.
  std::uint64_t presses_ = 0;
  std::vector<Task> catch_ups_;
  std::vector<Subscription> subscriptions_;
};

/// One way out of the bridge. It lives on one thread, and does its work through a Cueing.
class Output {
 public:
  virtual ~Output() = default;
  /// Called when the daemon has gone, and before the bridge ends.
  virtual void fall_silent() {}
};

}  // namespace beatd::bridge
