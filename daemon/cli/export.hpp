#pragma once

#include "conductor/show.hpp"
#include "import/song.hpp"

/// Songs as files that a person can edit, and that read back the same.
namespace beatd::cli {

/// The show that show_of() made of these songs, with all their tempos and cues inline. `settings`
/// are the options that they were read with. Paths are relative to `folder`.
std::string show_text(const Show& show, const std::vector<Song>& songs, const v1::Load& settings,
                      const std::filesystem::path& folder);

/// The cues or, if there are none, the beats.
std::string labels_text(const Segment& segment, std::optional<double> until);

/// From the first downbeat on, as a table that --map reads.
std::string tempo_table(const Score& score);

/// The file may hold someone's edits, so it is never replaced. `-` is standard output. Throws
/// Error.
void write_new_file(const std::string& path, const std::string& text);

}  // namespace beatd::cli
