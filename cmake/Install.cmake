include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Installed, the C++ client is one shared library, so that a game needs none of what it is built on.
file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
add_library(beatd_cpp SHARED "${PROJECT_BINARY_DIR}/nothing.cpp")
target_link_libraries(beatd_cpp PRIVATE
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,beatd_client>" beatd_sockets beatd_platform)
set_property(TARGET beatd_cpp PROPERTY LINK_LIBRARY_OVERRIDE_beatd_core WHOLE_ARCHIVE)
target_compile_features(beatd_cpp PUBLIC cxx_std_20)
set_target_properties(beatd_cpp PROPERTIES OUTPUT_NAME beatd-client EXPORT_NAME client
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS beatd_c beatd_cpp EXPORT beatd INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY core/include/ clients/cpp/include/ clients/c/include/ TYPE INCLUDE)

# The programs take their C++ runtime with them, unless it is the system's own.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
set(runtime_folder ${CMAKE_INSTALL_LIBDIR}/beatd)
if(IS_ABSOLUTE "${runtime}")
  file(REAL_PATH "${runtime}" runtime)
  if(NOT runtime MATCHES "^/(usr/)?lib")
    install(FILES "${runtime}" DESTINATION ${runtime_folder} RENAME libstdc++.so.6)
  endif()
endif()
foreach(program beatd beatctl beatbridge)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../${runtime_folder}")
    install(TARGETS ${program})
  endif()
endforeach()

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/beatd)
install(EXPORT beatd NAMESPACE beatd:: FILE beatdConfig.cmake DESTINATION ${config})
write_basic_package_version_file(beatdConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/beatdConfigVersion.cmake" DESTINATION ${config})

file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
foreach(name beatd beatd-client)
  configure_file(cmake/beatd.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

install(FILES config/beatd.service DESTINATION lib/systemd/user)
install(DIRECTORY proto/beatd DESTINATION ${CMAKE_INSTALL_DATADIR}/beatd/proto)
install(DIRECTORY docs config TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "the beatd authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Plays music, and tells games and lights when each beat will be heard")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION sound)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ffmpeg)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
