pkg_check_modules(jack REQUIRED IMPORTED_TARGET jack)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET soxr)

add_executable(jack_listener jack_listener.cpp)
target_link_libraries(jack_listener PRIVATE fmt::fmt PkgConfig::jack)

add_executable(bench_resampler resampler.cpp)
target_include_directories(bench_resampler PRIVATE ..)
target_link_libraries(bench_resampler PRIVATE beatd_runtime PkgConfig::soxr)

add_executable(bench_show show.cpp)
target_include_directories(bench_show PRIVATE ..)
target_link_libraries(bench_show PRIVATE beatd_runtime)

add_executable(bench_edits edits.cpp)
target_include_directories(bench_edits PRIVATE ..)
target_link_libraries(bench_edits PRIVATE beatd_server)

add_executable(bench_trace trace.cpp)
target_link_libraries(bench_trace PRIVATE beatd_devices)

add_executable(bench_client client.cpp)
target_link_libraries(bench_client PRIVATE beatd::client fmt::fmt)

add_executable(bench_sockets sockets.cpp)
target_link_libraries(bench_sockets PRIVATE beatd_messages fmt::fmt PkgConfig::zmq)

add_executable(polling_game polling_game.cpp)
target_link_libraries(polling_game PRIVATE fmt::fmt PkgConfig::audio)

if(BEATD_BUILD_LINK)
  add_executable(link_peer link_peer.cpp)
  target_link_libraries(link_peer PRIVATE ableton_link fmt::fmt)
  add_executable(bench_stamps stamps.cpp)
  target_link_libraries(bench_stamps PRIVATE beatd_core ableton_link fmt::fmt)
endif()

# The tests use only jack_listener and link_peer.
set(programs bench_resampler bench_show bench_edits bench_trace bench_client bench_sockets polling_game)
if(BEATD_BUILD_LINK)
  list(APPEND programs bench_stamps)
endif()
set_target_properties(${programs} PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(benchmarks DEPENDS ${programs})
