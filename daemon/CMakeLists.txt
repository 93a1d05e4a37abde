find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(audio REQUIRED IMPORTED_TARGET GLOBAL portaudio-2.0 alsa libpulse)
pkg_check_modules(bus REQUIRED IMPORTED_TARGET GLOBAL libsystemd)

function(add_daemon_part folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(beatd_${folder} STATIC ${sources})
  target_include_directories(beatd_${folder} PUBLIC .)
  target_link_libraries(beatd_${folder} ${ARGN})
endfunction()

add_daemon_part(devices PUBLIC beatd_runtime PRIVATE PkgConfig::audio)
add_daemon_part(server PUBLIC beatd_devices beatd_sockets PRIVATE PkgConfig::bus)
add_daemon_part(cli PUBLIC beatd_server PRIVATE nlohmann_json::nlohmann_json)

add_executable(beatd main.cpp)
target_link_libraries(beatd PRIVATE beatd_cli CLI11::CLI11)
