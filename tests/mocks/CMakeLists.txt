pkg_check_modules(fuse REQUIRED IMPORTED_TARGET fuse3)

add_library(mock_card MODULE card.cpp)
target_compile_definitions(mock_card PRIVATE PIC)
target_link_libraries(mock_card PRIVATE PkgConfig::audio)

add_executable(mock_disk disk.cpp)
target_compile_definitions(mock_disk PRIVATE FUSE_USE_VERSION=31)
target_link_libraries(mock_disk PRIVATE PkgConfig::fuse)
