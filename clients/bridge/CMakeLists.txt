find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(bridge REQUIRED IMPORTED_TARGET GLOBAL liblo rtmidi jack libwebsockets)

# The presets and the web page are part of the program.
file(GLOB embedded CONFIGURE_DEPENDS presets/*.toml ../web/*.html ../web/*.css ../web/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${embedded})
set(entries "")
foreach(file IN LISTS embedded)
  cmake_path(GET file FILENAME name)
  file(READ "${file}" text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_files.inc CONTENT "@entries@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "main.cpp$")
add_library(beatd_bridge STATIC ${sources})
target_include_directories(beatd_bridge PUBLIC .. PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(beatd_bridge
  PUBLIC beatd::client beatd_input beatd_sockets spdlog::spdlog
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::bridge)

add_executable(beatbridge main.cpp)
target_link_libraries(beatbridge PRIVATE beatd_bridge CLI11::CLI11)
