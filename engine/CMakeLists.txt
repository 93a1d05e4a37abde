# The library that makes music. It has no socket, device or process of its own.
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED GLOBAL)

# Makes the target beatd_FOLDER of the current folder. The arguments are all that it may use.
function(add_engine_part)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(beatd_${folder} STATIC ${sources})
  target_include_directories(beatd_${folder} PUBLIC ..)
  target_link_libraries(beatd_${folder} ${ARGN})

  # Linked alone, a part fails to build if it uses anything else.
  if(BEATD_BUILD_TESTS AND NOT BEATD_SANITIZE)
    file(CONFIGURE OUTPUT alone.cpp CONTENT "int main() {}\n")
    add_executable(${folder}_alone "${CMAKE_CURRENT_BINARY_DIR}/alone.cpp")
    target_link_libraries(${folder}_alone PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,beatd_${folder}>")
    set_target_properties(${folder}_alone PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY . EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

# Lets the compiler fuse multiply-adds and vectorise loops over samples.
set(signal_options -ffp-contract=fast -fno-math-errno -fno-trapping-math)

foreach(folder formats media mix conductor analysis import runtime)
  add_subdirectory(${folder})
endforeach()
