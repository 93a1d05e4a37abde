#pragma once

#include <memory>
#include <string_view>

#include "beatd/command.hpp"
#include "beatd/error.hpp"
#include "beatd/overview.hpp"
#include "beatd/subscription.hpp"

namespace beatd {

/// Each is a delay in the player's own equipment, so each is usually positive.
struct Offsets {
  Nanoseconds audio{};  ///< Sound arrives this much later than the daemon thinks. Delays all.
  Nanoseconds
      video{};  ///< A picture shows this long after it is drawn. Advances position() and callbacks.
  Nanoseconds
      input{};  ///< A press is stamped this long after it happens. Taken off before judging.
};

enum class Connection {
  none,       ///< No daemon, or its device has stopped. The client keeps trying.
  following,  ///< In step with the daemon.
  coasting,   ///< The daemon has gone quiet. Events go on from its last plan, marked unconfirmed.
};

struct Health {
  Connection connection = Connection::none;
  std::string run_id{};
  Nanoseconds clock_offset{};  ///< The daemon's clock less ours.
  double clock_skew_ppm = 0;
  Nanoseconds clock_uncertainty{};
  std::uint64_t dropouts = 0;
  Nanoseconds output_latency{};
};

struct ClientOptions {
  /// The daemon's control endpoint. By default $BEATD_ENDPOINT, or else tcp://127.0.0.1:17441.
  std::string endpoint{};
  Offsets offsets{};
  /// Called in poll() when the connection changes.
  std::function<void(Connection)> on_connection{};
  /// Called in poll() with the cause of each command that failed, and of each exception from a
  /// callback that poll() could not throw.
  std::function<void(const std::string&)> on_error{};
  /// The clock on which the client takes and gives times, if it is not steady_clock.
  ClientTime (*clock)() = nullptr;
};

struct LaunchOptions {
  /// For `beatd play`, such as {"--bpm", "140", "--loop"} or {"--device", "null"}.
  std::vector<std::string> arguments{};
  /// By default $BEATD_PROGRAM, or the beatd beside this program or library, or the one on PATH.
  std::string program{};
  ClientOptions client{};  ///< Its endpoint is not used.
};

/// Follows a daemon's plan, so that nothing here waits for the network. Connects, syncs clocks
/// and reconnects by itself. Any thread may call it. A bad topic or lead throws Error.
class Client {
 public:
  /// Throws Error only if the endpoint is malformed.
  explicit Client(ClientOptions options = {});
  /// Starts a private daemon that plays a show or song, and ends with this client or this process.
  /// Returns when it is followed, just before the music starts. Throws Error with the cause.
  static Client launch(const std::string& show, LaunchOptions options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  /// Waits for a running timer callback, as Subscription::cancel() does, and starts no more
  /// callbacks. So does assignment. Both are safe inside any of this client's callbacks.
  ~Client();

  Subscription on(std::string_view topic, EventCallback callback);
  Subscription on(std::string_view topic, SubscribeOptions options, EventCallback callback);
  /// Runs the callbacks that are due. Call it once a video frame. If some throw, the others still
  /// run, and then the first exception is thrown again. Further exceptions, and those on the timer
  /// thread, are printed to stderr and given to on_error.
  void poll();
  /// For a thread that has no frames: sleeps until poll() may have work, or until `limit`.
  void wait_until(ClientTime limit);

  /// What is heard now. Lock-free. Within one thread it goes back only at a loop, a seek or an
  /// announced jump of the clock. Empty while there is no daemon or no such player. Only a
  /// thread's first read of a player allocates.
  [[nodiscard]] std::optional<Position> position(std::string_view player = "main") const;
  /// The same for a moment up to 20 s away.
  [[nodiscard]] std::optional<Position> position_at(ClientTime time,
                                                    std::string_view player = "main") const;
  /// The events that will be heard within `window`, which can be up to 20 s, in order.
  [[nodiscard]] std::vector<Event> upcoming(std::string_view topic, Nanoseconds window) const;
  /// The span cues that have started and not ended.
  [[nodiscard]] std::vector<Event> active_spans(std::string_view topic = "cue/") const;

  /// A feature such as `loudness` or `drums.bands`, now or within 20 s. The first call asks the
  /// daemon for it, and it is empty until that has worked it out.
  [[nodiscard]] std::optional<Reading> feature(std::string_view name,
                                               std::optional<ClientTime> time = {},
                                               std::string_view player = "main") const;
  /// The tempo map and cues of what is heard now; null if nothing is loaded.
  [[nodiscard]] std::shared_ptr<const Score> score(std::string_view player = "main") const;
  /// Asks the daemon for what a display shows. The waveform is left out if it is `known_waveform`,
  /// or if that is empty.
  std::future<Overview> overview(std::string_view player = "main",
                                 std::optional<std::uint64_t> known_waveform = {});

  /// The nearest target and the signed error. Empty with no daemon, or no target within 10 s.
  [[nodiscard]] std::optional<Judgement> judge(ClientTime pressed_at,
                                               std::string_view topic = "beat/main/",
                                               const Windows& windows = default_windows()) const;
  Lane lane(std::string_view topic, LaneOptions options = {});

  Ticket play(const When& when = {});
  Ticket pause(const When& when = {});
  Ticket resume(const When& when = {});
  Ticket stop(const When& when = {});
  Ticket seek(const Place& place, const When& when = {});
  Ticket loop(bool on, const When& when = {});
  Ticket loop(const Place& start, const Place& end, const When& when = {});
  Ticket set_speed(double speed, Nanoseconds over = {}, const When& when = {});
  Ticket set_gain(double gain, Nanoseconds over = {}, const When& when = {});
  Ticket load(const SongOptions& song, const When& when = {});
  Ticket set_state(std::string_view name, const When& when = {});
  Ticket next(const When& when = {});
  Ticket previous(const When& when = {});
  Ticket restart(const When& when = {});
  Ticket stinger(std::string_view name, const When& when = {});
  Ticket set_layer(std::string_view name, double gain, Nanoseconds over = {},
                   const When& when = {});
  Ticket set_parameter(std::string_view name, double value, const When& when = {});
  /// These edit the segment that is playing.
  Ticket add_cue(std::string_view name, const Place& place, const Payload& payload = {},
                 const When& when = {});
  Ticket remove_cue(std::string_view name, const When& when = {});
  Ticket reload(const When& when = {});
  /// Commands in beatctl's words, which land on one frame or not at all.
  Ticket batch(const std::vector<std::string>& commands, const When& when = {});
  Ticket cancel(std::uint64_t id);
  /// Asks the daemon for the commands that wait to land: those of one player, or of all.
  std::future<Pending> pending(std::string_view player = {});
  /// Stops a player other than `main`, and frees all that it holds.
  Ticket remove_player(std::string_view name, When when = {});
  /// Any command, in beatctl's words: `seek bar 5 --at bar`, `click on`, `latency 180ms`.
  Ticket send(std::string_view command);
  /// The same, already in words, so that no name needs quotes.
  Ticket send_words(const std::vector<std::string>& words,
                    std::optional<ClientTime> not_before = {});

  void set_offsets(Offsets offsets);
  [[nodiscard]] Offsets offsets() const;
  [[nodiscard]] Health health() const;
  [[nodiscard]] const std::string& endpoint() const;
  [[nodiscard]] ClientTime now() const;
  /// Empty while there is no daemon.
  [[nodiscard]] std::optional<DaemonTime> daemon_time(ClientTime time) const;

 private:
  struct Parts;
  explicit Client(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace beatd
