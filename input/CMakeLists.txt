# Reading users' text and TOML files, for the daemon and the bridge.
find_package(ICU REQUIRED COMPONENTS uc)
find_package(tomlplusplus REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(beatd_input STATIC ${sources})
target_include_directories(beatd_input PUBLIC include)
target_link_libraries(beatd_input PUBLIC beatd_words beatd_platform tomlplusplus::tomlplusplus PRIVATE ICU::uc)
