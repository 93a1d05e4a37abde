# Without libFuzzer the target is there only for the linter to see.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz main.cpp)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz OBJECT EXCLUDE_FROM_ALL main.cpp)
endif()
target_include_directories(fuzz PRIVATE ..)
target_link_libraries(fuzz PRIVATE beatd_cli)
