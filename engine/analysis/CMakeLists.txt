# Finds beats and features in audio.
pkg_check_modules(analysis REQUIRED IMPORTED_TARGET GLOBAL kissfft-float libebur128 libxxhash)
add_engine_part(PUBLIC beatd_formats beatd_media spdlog::spdlog PkgConfig::analysis
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(beatd_analysis PRIVATE ${signal_options})

# The network's weights are little-endian floats, compiled in as words.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS beat_weights.bin)
file(READ beat_weights.bin hex HEX)
string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${hex}")
file(CONFIGURE OUTPUT beat_weights.inc CONTENT "@words@" @ONLY)
target_include_directories(beatd_analysis PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
