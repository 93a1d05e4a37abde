#include "bridge/cueing.hpp"

#include <fmt/core.h>

#include <utility>

namespace beatd::bridge {

Offsets offsets_for(Nanoseconds offset) {
  return {.audio = std::max(offset, {}), .video = std::max(-offset, {})};
}

void Cueing::on(const std::string& topic, Handler handler, EventCallback on_cancel) {
  static constexpr std::chrono::milliseconds kStale{150};
  subscriptions_.push_back(music.on(
      topic, {.lead = kPreparation, .on_cancel = std::move(on_cancel)},
      [this, handler = std::move(handler)](const Event& event) {
        const bool lasts = event.kind == EventKind::transport || event.kind == EventKind::cue_end ||
                           event.kind == EventKind::segment || event.duration_seconds > 0;
        if (lasts || music.now() - event.local_time < kStale) {
          handler(event, due_of(event));
        }
      }));
}

void Cueing::on_button(const std::string& topic, Nanoseconds hold,
                       std::function<std::optional<Button>(const Event&)> button_for) {
  // The start and the end of a span have ids that differ only in their kind.
  const auto span_of = [route = subscriptions_.size()](const Event& event) {
    return fmt::format("{}/{}{}", route, event.id.substr(0, event.id.rfind(kind_name(event.kind))),
                       event.index);
  };
  const Handler start = [=, this, button_for = std::move(button_for)](const Event& event,
                                                                      ClientTime due) {
    if (auto button = button_for(event)) {
      const bool is_span = event.kind == EventKind::cue && event.duration_seconds > 0;
      agenda.add(due, [=, this, button = std::move(*button), span = is_span ? span_of(event) : ""] {
        press(button, hold, span);
      });
    }
  };
  const Handler end = [=, this](const Event& event, ClientTime due) {
    agenda.add(due, [this, span = span_of(event)] { end_span(span); });
  };
  // An early output may have pressed for a span that is then called off.
  on(topic, start, [=, this](const Event& event) { end(event, music.now() + kPreparation); });
  if (topic.starts_with("cue/") || topic == "cue") {
    on("cue_end" + topic.substr(3), end);
    catch_ups_.emplace_back([=, this] {
      for (const Event& span : music.active_spans(topic)) {
        start(span, music.now());
      }
    });
  }
}

void Cueing::catch_up() {
  for (const Task& task : catch_ups_) {
    task();
  }
}

void Cueing::press(const Button& button, Nanoseconds hold, const std::string& span) {
  if (spans_.contains(span)) {
    return;
  }
  if (!button.release) {
    button.press();
    return;
  }
  Held& held = held_[button.key];
  if (held.release) {  // A desk ignores a press of what is down already.
    held.release();
  }
  button.press();
  held.release = button.release;
  held.press = ++presses_;
  if (!span.empty()) {
    ++held.spans;
    spans_.emplace(span, button.key);
    return;
  }
  const auto let_go = [this, key = button.key, number = held.press] {
    if (const auto found = held_.find(key);
        found != held_.end() && found->second.press == number && found->second.spans == 0) {
      release(key);
    }
  };
  agenda.add(std::max(agenda.due(), music.now()) + hold, let_go, Agenda::Timing::rough);
}

void Cueing::end_span(const std::string& span) {
  if (const auto open = spans_.extract(span); open && --held_.at(open.mapped()).spans == 0) {
    release(open.mapped());
  }
}

void Cueing::release(const std::string& key) { held_.extract(key).mapped().release(); }

void Cueing::release_all() {
  spans_.clear();
  for (const auto& [key, held] : std::exchange(held_, {})) {
    held.release();
  }
}

}  // namespace beatd::bridge
