add_library(beatd_c SHARED api.cpp handle.cpp)
add_library(beatd::c ALIAS beatd_c)
target_include_directories(beatd_c PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(beatd_c PRIVATE beatd::client fmt::fmt)
target_compile_definitions(beatd_c PRIVATE BEATD_BUILDING BEATD_VERSION="${PROJECT_VERSION}")
set_target_properties(beatd_c PROPERTIES OUTPUT_NAME beatd SOVERSION 1 EXPORT_NAME c)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # It stays loaded when an editor unloads it, since its network thread lives on.
  target_link_options(beatd_c PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete)
  # A game has already loaded the C++ runtime of its player's machine, which may be older than ours.
  target_link_options(beatd_c PRIVATE -static-libstdc++)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(beatd_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
