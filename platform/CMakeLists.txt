add_library(beatd_platform STATIC src/common.cpp src/linux.cpp)
target_include_directories(beatd_platform PUBLIC include)
target_link_libraries(beatd_platform PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
