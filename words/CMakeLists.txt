# Times, tempos and topics as people write them.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(beatd_words STATIC ${sources})
target_include_directories(beatd_words PUBLIC include)
target_link_libraries(beatd_words PUBLIC beatd_core fmt::fmt)
target_compile_definitions(beatd_words PUBLIC BEATD_VERSION="${PROJECT_VERSION}")
