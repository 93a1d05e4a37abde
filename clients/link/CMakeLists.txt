# Ableton Link is under the GPL, and so is this program as it is built. Nothing else links to it.
find_package(CLI11 REQUIRED)
find_path(LINK_INCLUDE ableton/Link.hpp REQUIRED)
add_library(ableton_link INTERFACE)
target_include_directories(ableton_link SYSTEM INTERFACE "${LINK_INCLUDE}")
target_compile_definitions(ableton_link INTERFACE LINK_PLATFORM_LINUX=1 LINK_PLATFORM_UNIX=1)
target_link_libraries(ableton_link INTERFACE Threads::Threads atomic)

add_executable(beatlink main.cpp)
target_link_libraries(beatlink PRIVATE beatd::client beatd_sockets beatd_platform ableton_link CLI11::CLI11)
