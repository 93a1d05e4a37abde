file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(beatd_core STATIC ${sources})
target_include_directories(beatd_core PUBLIC include)
# The public headers keep to C++20, which is what game engines compile them as.
target_compile_features(beatd_core PUBLIC cxx_std_20)
