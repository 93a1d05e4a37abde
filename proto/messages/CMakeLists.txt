# Makes protobuf messages from the core's values and from the words of commands, and back.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(beatd_messages STATIC ${sources})
target_include_directories(beatd_messages PUBLIC include)
target_link_libraries(beatd_messages PUBLIC beatd_words beatd_generated)
