find_package(GTest REQUIRED)
include(GoogleTest)

function(add_test_program name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE . "${PROJECT_SOURCE_DIR}/clients/cpp/src")
  target_link_libraries(${name} PRIVATE beatd_cli beatd::client GTest::gmock_main)
  target_compile_definitions(${name} PRIVATE BEATD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # The tests' own code takes longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0 -Wno-sign-compare)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 180
    ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache")
endfunction()

add_subdirectory(fuzz)
add_test_program(thread_tests threads)
if(NOT BEATD_SANITIZE STREQUAL "thread")
  add_test_program(unit_tests core proto engine client bridge)
  target_link_libraries(unit_tests PRIVATE beatd_bridge PkgConfig::packed_xml)
  add_test_program(promise_tests promises)
  if(BEATD_SANITIZE)
    target_compile_definitions(promise_tests PRIVATE BEATD_QUICK_SEEDS="1-40")
  else()
    target_compile_definitions(promise_tests PRIVATE BEATD_QUICK_SEEDS="1-1000")
    target_compile_options(promise_tests PRIVATE -O1)
  endif()
endif()
if(BEATD_SANITIZE)
  add_custom_target(sanitized DEPENDS thread_tests
    $<TARGET_NAME_IF_EXISTS:unit_tests> $<TARGET_NAME_IF_EXISTS:promise_tests>)
  return()
endif()
add_test_program(realtime_tests realtime)
foreach(version platform portable)
  add_executable(${version}_tests platform/platform_test.cpp)
  target_link_libraries(${version}_tests PRIVATE beatd_${version} GTest::gtest_main)
  add_test(NAME ${version} COMMAND ${version}_tests)
endforeach()
add_executable(c_scenario bindings/scenario.c)
target_link_libraries(c_scenario PRIVATE beatd::c m)

# Debian's own Python, since that is where python3-zmq and python3-protobuf are installed.
set(BEATD_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pyzmq, protobuf and numpy")
file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(file IN LISTS system_tests)
  cmake_path(GET file STEM name)
  add_test(NAME system.${name} COMMAND "${BEATD_PYTHON}" -B "${file}")
  set_tests_properties(system.${name} PROPERTIES TIMEOUT 240
    ENVIRONMENT "BEATD_BUILD=${PROJECT_BINARY_DIR};XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache")
endforeach()

# They share one JACK server name.
set_tests_properties(system.test_jack system.test_bridge system.test_faults PROPERTIES RESOURCE_LOCK jack)

add_subdirectory(mocks)
add_subdirectory(bench)

add_library(band_levels MODULE EXCLUDE_FROM_ALL ../training/levels.cpp)
target_link_libraries(band_levels PRIVATE beatd_analysis)
