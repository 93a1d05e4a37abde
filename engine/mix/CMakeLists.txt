# Turns a plan into samples, in the audio callback.
find_path(QUEUE_INCLUDE readerwriterqueue.h PATH_SUFFIXES readerwriterqueue REQUIRED)
add_engine_part(PUBLIC beatd_core)
target_include_directories(beatd_mix SYSTEM PUBLIC "${QUEUE_INCLUDE}")
target_compile_options(beatd_mix PRIVATE ${signal_options})
if(BEATD_SANITIZE STREQUAL "thread")
  target_compile_options(beatd_mix
    PUBLIC -Wno-tsan -include "${PROJECT_SOURCE_DIR}/cmake/queue_annotations.hpp")
endif()
