#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "beatd/score.hpp"

/// Times, tempos and meters as people write them. The parsers throw Error.
namespace beatd::words {

/// The largest time that is taken from a user, as text or in a message.
constexpr double kLongestSeconds = 365 * 86'400.0;

std::string_view trim(std::string_view text);
/// Lowers ASCII letters only.
std::string lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Splits at spaces, except inside quotes. A word that starts with # begins a comment.
std::vector<std::string> split_words(std::string_view line);
/// Text from outside, cut short and made safe to show in one line of a terminal.
std::string printable(std::string_view text);

/// `there is no KIND named 'NAME'`, and the nearest of the valid names.
std::string unknown_name(std::string_view kind, std::string_view name,
                         const std::vector<std::string>& valid);

/// Empty unless the whole text is a finite number.
std::optional<double> to_number(std::string_view text);

/// `1.2s`, `350ms`, `2min`, `1:06.272`, `1:02:03`, with an optional sign.
double parse_seconds(std::string_view text);
/// A time as above, `bar 2`, `bar 2 beat 3.5` or `cue sword`.
Place parse_place(std::string_view text);
/// The length of a note in quarter notes: `4n`, dotted `4d`, triplet `8t`.
std::optional<double> note_quarters(std::string_view text);
/// `140`, or `4d=60` to count another note. Returns quarter notes a minute.
double parse_bpm(std::string_view text);
/// `7/8`, `3+2+2/8` or `7/8=3+2+2`.
Meter parse_meter(std::string_view text);
/// `0.5` or `-6dB`. Returns a linear gain.
double parse_gain(std::string_view text);

/// Throws Error unless the seconds are finite and within a year.
SongTime checked_song_time(double seconds);

/// Whether an endpoint has the form `curve://KEY@HOST:PORT`, with the daemon's public key.
inline bool is_keyed(std::string_view endpoint) { return endpoint.starts_with("curve://"); }

/// `1:06.272`.
std::string format_clock(double seconds);

std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view digits);

}  // namespace beatd::words
