# The readers of other tools' formats. They open no files.
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(packed_xml REQUIRED IMPORTED_TARGET GLOBAL expat zlib)
add_engine_part(PUBLIC beatd_input
  PRIVATE nlohmann_json::nlohmann_json "${CSV_LIBRARY}" PkgConfig::packed_xml)
