find_package(Protobuf REQUIRED)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET GLOBAL libzmq)

file(GLOB specification CONFIGURE_DEPENDS beatd/v1/*.proto)
set(generated "${PROJECT_BINARY_DIR}/generated")
set(python "${PROJECT_BINARY_DIR}/python")
foreach(file IN LISTS specification)
  cmake_path(GET file STEM stem)
  list(APPEND messages "${generated}/beatd/v1/${stem}.pb.cc" "${generated}/beatd/v1/${stem}.pb.h")
endforeach()
add_custom_command(
  OUTPUT ${messages}
  COMMAND ${CMAKE_COMMAND} -E make_directory "${generated}" "${python}"
  COMMAND protobuf::protoc -I "${CMAKE_CURRENT_SOURCE_DIR}" --cpp_out "${generated}"
          --python_out "${python}" ${specification}
  DEPENDS ${specification}
  VERBATIM)

add_library(beatd_messages STATIC ${messages})
target_include_directories(beatd_messages SYSTEM PUBLIC "${generated}")
target_link_libraries(beatd_messages PUBLIC protobuf::libprotobuf)
target_compile_options(beatd_messages PRIVATE -w)
set_target_properties(beatd_messages PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(beatd_wire STATIC ${sources})
target_include_directories(beatd_wire PUBLIC include)
target_link_libraries(beatd_wire PUBLIC beatd_core beatd_messages beatd_platform fmt::fmt PkgConfig::zmq)
target_compile_definitions(beatd_wire PUBLIC BEATD_VERSION="${PROJECT_VERSION}")
