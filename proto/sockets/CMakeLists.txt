pkg_check_modules(zmq REQUIRED IMPORTED_TARGET GLOBAL libzmq)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(beatd_sockets STATIC ${sources})
target_include_directories(beatd_sockets PUBLIC include)
target_link_libraries(beatd_sockets PUBLIC beatd_messages beatd_platform PkgConfig::zmq)
