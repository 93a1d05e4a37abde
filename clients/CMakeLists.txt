file(GLOB sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(beatd_client STATIC ${sources})
add_library(beatd::client ALIAS beatd_client)
target_include_directories(beatd_client PUBLIC cpp/include)
target_link_libraries(beatd_client PUBLIC beatd_core PRIVATE beatd_sockets beatd_platform)

add_subdirectory(c)

if(PROJECT_IS_TOP_LEVEL)
  find_package(CLI11 REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS beatctl/*.cpp)
  add_executable(beatctl ${sources})
  target_link_libraries(beatctl PRIVATE beatd::client beatd_sockets beatd_platform CLI11::CLI11)

  add_subdirectory(examples)
endif()
