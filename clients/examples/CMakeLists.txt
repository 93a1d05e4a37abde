add_executable(beatd_example telegraph.cpp)
target_link_libraries(beatd_example PRIVATE beatd::client)

find_package(SDL2 QUIET)
find_program(PYTHON3 python3)
if(SDL2_FOUND AND PYTHON3)
  set(show "${PROJECT_BINARY_DIR}/bin/duel-music/show.toml")
  set(scripts "${PROJECT_SOURCE_DIR}/scripts")
  add_custom_command(OUTPUT "${show}"
    COMMAND "${PYTHON3}" -B "${scripts}/duel_music.py" "${show}"
    DEPENDS "${scripts}/duel_music.py" "${scripts}/demo_music.py" VERBATIM)
  add_executable(beatd_duel duel/main.cpp duel/draw.cpp "${show}")
  target_link_libraries(beatd_duel PRIVATE beatd::client SDL2::SDL2)
endif()
