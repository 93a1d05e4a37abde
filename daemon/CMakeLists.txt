find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(audio REQUIRED IMPORTED_TARGET GLOBAL portaudio-2.0 sndfile libmpg123 taglib
  kissfft-float libebur128 libxxhash)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(QUEUE_INCLUDE readerwriterqueue.h PATH_SUFFIXES readerwriterqueue REQUIRED)

add_subdirectory(formats)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER sources EXCLUDE REGEX "/formats/[^/]*$")
add_library(beatd_daemon STATIC ${sources})
target_include_directories(beatd_daemon PUBLIC . PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
# The network's weights are little-endian floats, compiled in as words.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS analysis/beat_weights.bin)
file(READ analysis/beat_weights.bin hex HEX)
string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${hex}")
file(CONFIGURE OUTPUT beat_weights.inc CONTENT "@words@" @ONLY)
target_include_directories(beatd_daemon SYSTEM PUBLIC "${QUEUE_INCLUDE}")
target_link_libraries(beatd_daemon
  PUBLIC beatd_formats beatd_platform spdlog::spdlog PkgConfig::audio
  PRIVATE nlohmann_json::nlohmann_json)
# The sinc reader's multiply-adds are fused only if the compiler may.
target_compile_options(beatd_daemon PRIVATE -ffp-contract=fast -fno-math-errno -fno-trapping-math)

add_executable(beatd main.cpp)
target_link_libraries(beatd PRIVATE beatd_daemon CLI11::CLI11)

if(BEATD_SANITIZE STREQUAL "thread")
  target_compile_options(beatd_daemon
    PUBLIC -Wno-tsan -include "${PROJECT_SOURCE_DIR}/cmake/queue_annotations.hpp")
endif()
