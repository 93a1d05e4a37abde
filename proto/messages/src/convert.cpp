#include "beatd/wire/convert.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <array>

#include "beatd/error.hpp"
#include "beatd/words/text.hpp"

namespace beatd::wire {

v1::Position to_proto(const Position& position) {
  v1::Position out;
  out.set_state(static_cast<v1::Position::State>(position.state));
  out.set_segment(std::string(position.segment));
  out.set_seconds(position.seconds);
  out.set_beat_index(position.beat_index);
  out.set_bar(static_cast<std::int32_t>(position.bar));
  out.set_beat_in_bar(position.beat_in_bar);
  out.set_beats_per_bar(position.beats_per_bar);
  out.set_beat_phase(position.beat_phase);
  out.set_elapsed_seconds(position.elapsed_seconds);
  out.set_elapsed_beats(position.elapsed_beats);
  out.set_loop_index(static_cast<std::int32_t>(position.loop_index));
  out.set_bpm(position.bpm);
  out.set_heard_bpm(position.heard_bpm);
  out.set_meter(std::string(position.meter));
  out.set_speed(position.speed);
  return out;
}

v1::Event to_proto(const Event& event, std::string topic) {
  constexpr std::array kKinds{v1::Event::TRANSPORT, v1::Event::CUE_END, v1::Event::SEGMENT,
                              v1::Event::BAR,       v1::Event::BEAT,    v1::Event::GRID,
                              v1::Event::CUE,       v1::Event::FEATURE};
  v1::Event out;
  out.set_topic(std::move(topic));
  out.set_kind(kKinds.at(static_cast<std::size_t>(event.kind)));
  out.set_player(event.player);
  out.set_name(event.name);
  out.mutable_payload()->insert(event.payload.begin(), event.payload.end());
  out.set_id(event.id);
  out.set_run_id(event.id.substr(0, event.id.find('/')));
  out.set_frame(event.frame.index);
  out.set_heard_at_ns(to_ns(event.heard_at));
  out.set_late(event.late);
  out.set_revision(static_cast<v1::Event::Revision>(event.revision));
  *out.mutable_position() = to_proto(event.position);
  out.set_index(event.index);
  out.mutable_values()->Add(event.values.begin(), event.values.end());
  out.set_duration_seconds(event.duration_seconds);
  return out;
}

std::optional<v1::Event> EventWriter::write(const Event& event) {
  const bool is_revision = event.revision != Revision::none;
  if (is_revision && lead_text_.empty()) {
    return std::nullopt;
  }
  v1::Event message = to_proto(event, lead_text_.empty() ? event.topic
                                                         : (is_revision ? "revised/" : "lead/") +
                                                               lead_text_ + '/' + event.topic);
  message.set_sequence(++sequences_[message.topic()]);
  return message;
}

v1::Judgement to_proto(const Judgement& judgement) {
  v1::Judgement out;
  *out.mutable_target() = to_proto(judgement.target, judgement.target.topic);
  out.set_error_ms(judgement.error_ms());
  out.set_window(judgement.window);
  out.set_hit(judgement.hit);
  return out;
}

v1::Place to_proto(const Place& place) {
  v1::Place out;
  if (const auto* bar_beat = std::get_if<BarBeat>(&place)) {
    out.mutable_bar_beat()->set_bar(bar_beat->bar);
    out.mutable_bar_beat()->set_beat(bar_beat->beat);
  } else if (const auto* cue = std::get_if<CueName>(&place)) {
    out.set_cue(cue->name);
  } else {
    out.set_seconds(to_seconds(std::get<SongTime>(place)));
  }
  return out;
}

Place from_proto(const v1::Place& place) {
  switch (place.place_case()) {
    case v1::Place::kSeconds:
      return words::checked_song_time(place.seconds());
    case v1::Place::kBarBeat:
      return BarBeat{place.bar_beat().bar(),
                     place.bar_beat().beat() == 0 ? 1 : place.bar_beat().beat()};
    case v1::Place::kCue:
      return CueName{place.cue()};
    case v1::Place::PLACE_NOT_SET:
      break;
  }
  throw Error("a place needs seconds, a bar or a cue");
}

std::string to_json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  // Only deterministic serialisation sorts the keys of a map.
  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    message.SerializeToCodedStream(&coded);
  }
  static auto* const types = google::protobuf::util::NewTypeResolverForDescriptorPool(
      "", google::protobuf::DescriptorPool::generated_pool());
  std::string json;
  if (const auto status = google::protobuf::util::BinaryToJsonString(
          types, "/" + message.GetTypeName(), bytes, &json, options);
      !status.ok()) {
    throw Error("cannot write JSON: " + status.ToString());
  }
  return json;
}

}  // namespace beatd::wire
