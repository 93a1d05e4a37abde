#pragma once

#include <variant>

#include "beatd/event.hpp"

/// Putting the fields of an event, written `{name}`, into what a receiver gets. Whatever a cue is
/// called, it cannot change the shape of an address or a command.
namespace beatd::bridge {

using Value = std::variant<std::int32_t, float, std::string>;

/// Throws Error if the text names a field that events do not have.
void check_fields(std::string_view pattern);

Value field_of(const Event& event, std::string_view field);
/// Text that is no number gives 0.
double number_of(const Value& value);
std::string text_of(const Value& value);

/// A pattern that is one field gives that field as it is. In any other, a field's punctuation
/// becomes `_`, and so do its spaces unless it stands between quotes.
Value fill_value(std::string_view pattern, const Event& event);

/// A space in a field becomes `_`, and what OSC reserves is percent-encoded. Only a field at the
/// very end keeps the slashes of a family.
std::string fill_address(std::string_view pattern, const Event& event);

}  // namespace beatd::bridge
