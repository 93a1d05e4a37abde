#pragma once

#include <nlohmann/json.hpp>

#include "beatd/client.hpp"

/// The library's values as the gateway sends them. Times are milliseconds on the bridge's clock.
namespace beatd::bridge {

using Json = nlohmann::json;

double to_ms(ClientTime time);
/// Throws Error if it is no time.
ClientTime from_ms(const Json& milliseconds);

Json json_of(const Position& position);
Json json_of(const Event& event);
Json json_of(const Judgement& judgement);
Json json_of(const Health& health);
Json json_of(const CommandResult& result);
Json json_of(const Overview& overview);

/// The beats and cues of a score in a stretch of it, for drawing.
Json json_of(const Score& score, Region region);

/// The position now, and at each point of the next moments where it leaves a straight line.
Json course_of(const Client& client, const std::string& player);

}  // namespace beatd::bridge
