# Reads and writes audio files.
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL sndfile libmpg123 ogg)
add_engine_part(PUBLIC beatd_input beatd_platform PkgConfig::codecs)
target_compile_options(beatd_media PRIVATE ${signal_options})
