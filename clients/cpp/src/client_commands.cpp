#include "beatd/wire/commands.hpp"
#include "beatd/wire/convert.hpp"
#include "beatd/words/text.hpp"
#include "parts.hpp"

namespace beatd {
namespace {

v1::Command plain(v1::Empty* (v1::Command::*choose)()) {
  v1::Command command;
  (command.*choose)();
  return command;
}

v1::Command glide(v1::Glide* (v1::Command::*choose)(), double value, Nanoseconds over) {
  v1::Command command;
  (command.*choose)()->set_value(value);
  (command.*choose)()->set_over_ns(over.count());
  return command;
}

}  // namespace

Ticket Client::Parts::send(v1::Command command, const When& when) {
  command.set_player(when.player);
  command.mutable_when()->set_at(when.at);
  command.mutable_when()->set_on_player(when.on);
  command.mutable_when()->set_delay_ns(when.after.count());
  return link->send(std::move(command), when.time);
}

Ticket Client::play(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_play), when);
}

Ticket Client::pause(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_pause), when);
}

Ticket Client::resume(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_resume), when);
}

Ticket Client::stop(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_stop), when);
}

Ticket Client::seek(const Place& place, const When& when) {
  v1::Command command;
  *command.mutable_seek() = wire::to_proto(place);
  return parts_->send(std::move(command), when);
}

Ticket Client::loop(bool on, const When& when) {
  v1::Command command;
  command.mutable_loop()->set_off(!on);
  return parts_->send(std::move(command), when);
}

Ticket Client::loop(const Place& start, const Place& end, const When& when) {
  v1::Command command;
  *command.mutable_loop()->mutable_start() = wire::to_proto(start);
  *command.mutable_loop()->mutable_end() = wire::to_proto(end);
  return parts_->send(std::move(command), when);
}

Ticket Client::set_speed(double speed, Nanoseconds over, const When& when) {
  return parts_->send(glide(&v1::Command::mutable_speed, speed, over), when);
}

Ticket Client::set_gain(double gain, Nanoseconds over, const When& when) {
  return parts_->send(glide(&v1::Command::mutable_gain, gain, over), when);
}

Ticket Client::load(const SongOptions& song, const When& when) {
  v1::Command command;
  v1::Load& load = *command.mutable_load();
  load.set_path(song.path);
  load.set_meter(song.meter);
  load.set_paused(song.paused);
  load.mutable_maps()->Add(song.maps.begin(), song.maps.end());
  const MapSettings& settings = song.map_settings;
  v1::MapOptions& options = *load.mutable_map_options();
  options.set_fps(settings.fps);
  options.set_time_unit(settings.time_unit);
  options.set_rate(settings.rate);
  options.set_start(settings.start);
  options.set_encoding(settings.encoding);
  options.mutable_notes()->Add(settings.notes.begin(), settings.notes.end());
  options.set_ignore_tags(settings.ignore_tags);
  options.set_no_analysis(settings.no_analysis);
  options.set_difficulty(settings.difficulty);
  options.set_time_column(settings.time_column);
  if (song.bpm) {
    load.set_bpm(*song.bpm);
  }
  if (song.first_downbeat) {
    load.set_first_downbeat_seconds(song.first_downbeat->count());
  }
  if (song.loop) {
    load.mutable_loop();
  }
  wire::resolve_paths(command, endpoint());
  return parts_->send(std::move(command), when);
}

Ticket Client::next(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_next), when);
}

Ticket Client::previous(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_previous), when);
}

Ticket Client::restart(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_restart), when);
}

Ticket Client::reload(const When& when) {
  return parts_->send(plain(&v1::Command::mutable_reload), when);
}

Ticket Client::remove_player(std::string_view name, When when) {
  when.player = name;
  return parts_->send(plain(&v1::Command::mutable_remove_player), when);
}

std::future<Pending> Client::pending(std::string_view player) {
  v1::Request request;
  request.set_pending(std::string(player));
  const auto result = std::make_shared<std::promise<Pending>>();
  auto future = result->get_future();
  parts_->link->ask(
      std::move(request), [result, follower = parts_->follower](const v1::Reply& reply) {
        const client::ViewCell::Reader view(follower->views());
        Pending pending{reply.error()};
        for (const auto& entry : reply.pending().commands()) {
          pending.commands.push_back(
              {entry.id(),
               {entry.players().begin(), entry.players().end()},
               entry.command(),
               entry.held() || !entry.drop_cause().empty() || view->plan() == nullptr
                   ? std::nullopt
                   : std::optional(view->local(wire::daemon_time(entry.heard_at_ns()))),
               entry.drop_cause()});
        }
        result->set_value(std::move(pending));
      });
  return future;
}

Ticket Client::set_state(std::string_view name, const When& when) {
  v1::Command command;
  command.mutable_state()->set_name(std::string(name));
  return parts_->send(std::move(command), when);
}

Ticket Client::stinger(std::string_view name, const When& when) {
  v1::Command command;
  command.set_stinger(std::string(name));
  return parts_->send(std::move(command), when);
}

Ticket Client::set_layer(std::string_view name, double gain, Nanoseconds over, const When& when) {
  v1::Command command;
  command.mutable_layer()->set_name(std::string(name));
  command.mutable_layer()->set_value(gain);
  command.mutable_layer()->set_over_ns(over.count());
  return parts_->send(std::move(command), when);
}

Ticket Client::set_parameter(std::string_view name, double value, const When& when) {
  v1::Command command;
  command.mutable_parameter()->set_name(std::string(name));
  command.mutable_parameter()->set_value(value);
  return parts_->send(std::move(command), when);
}

Ticket Client::add_cue(std::string_view name, const Place& place, const Payload& payload,
                       const When& when) {
  v1::Command command;
  v1::CueEdit& cue = *command.mutable_add_cue();
  cue.set_name(std::string(name));
  *cue.mutable_at() = wire::to_proto(place);
  cue.mutable_payload()->insert(payload.begin(), payload.end());
  return parts_->send(std::move(command), when);
}

Ticket Client::remove_cue(std::string_view name, const When& when) {
  v1::Command command;
  command.mutable_remove_cue()->set_name(std::string(name));
  return parts_->send(std::move(command), when);
}

Ticket Client::batch(const std::vector<std::string>& commands, const When& when) {
  std::vector<std::string> words{"batch"};
  words.insert(words.end(), commands.begin(), commands.end());
  try {
    v1::Command command = wire::parse_command(words);
    wire::resolve_paths(command, endpoint());
    return parts_->send(std::move(command), when);
  } catch (const Error& error) {
    return parts_->link->refuse(error.what());
  }
}

Ticket Client::cancel(std::uint64_t id) {
  v1::Command command;
  command.set_cancel(id);
  return parts_->link->send(std::move(command), std::nullopt);
}

Ticket Client::send(std::string_view command) {
  try {
    return send_words(words::split_words(command));
  } catch (const Error& error) {
    return parts_->link->refuse(error.what());
  }
}

Ticket Client::send_words(const std::vector<std::string>& words,
                          std::optional<ClientTime> not_before) {
  try {
    v1::Command parsed = wire::parse_command(words);
    wire::resolve_paths(parsed, endpoint());
    return parts_->link->send(std::move(parsed), not_before);
  } catch (const Error& error) {
    return parts_->link->refuse(error.what());
  }
}

}  // namespace beatd
