# Makes a show of whatever files a load command names.
pkg_check_modules(tags REQUIRED IMPORTED_TARGET GLOBAL taglib)
add_engine_part(PUBLIC beatd_analysis beatd_conductor beatd_messages PRIVATE PkgConfig::tags)
