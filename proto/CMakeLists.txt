find_package(Protobuf REQUIRED)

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

add_library(beatd_generated STATIC ${messages})
target_include_directories(beatd_generated SYSTEM PUBLIC "${generated}")
target_link_libraries(beatd_generated PUBLIC protobuf::libprotobuf)
target_compile_options(beatd_generated PRIVATE -w)
set_target_properties(beatd_generated PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

add_subdirectory(messages)
add_subdirectory(sockets)
