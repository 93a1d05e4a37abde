# The readers of other tools' formats. They open no files.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(beatd_formats STATIC ${sources})
target_include_directories(beatd_formats PUBLIC ..)
target_link_libraries(beatd_formats
  PUBLIC beatd_input PRIVATE nlohmann_json::nlohmann_json "${CSV_LIBRARY}")
