# What `cmake --install` lays out. The installed tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(posterity_shared PROPERTIES EXPORT_NAME posterity)
set_target_properties(posterity_static PROPERTIES EXPORT_NAME static)
install(TARGETS posterity)
if(POSTERITY_MPI)
  install(TARGETS posterity-mpi LIBRARY DESTINATION ${CMAKE_INSTALL_BINDIR}) # the command looks beside itself
endif()
install(TARGETS posterity_shared posterity_static EXPORT posterity INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/posterity.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/posterity)
install(EXPORT posterity NAMESPACE posterity:: FILE posterity-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(posterity-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/posterity-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM system_libraries PREPEND -l REGEX "^[^/]" OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)
configure_file(cmake/posterity.pc.in posterity.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/posterity.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The command writes these itself, so a cross build goes without.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    TARGET posterity POST_BUILD
    COMMAND posterity --manual > posterity.1
    COMMAND posterity --completion > posterity.bash
    BYPRODUCTS posterity.1 posterity.bash)
  install(FILES ${PROJECT_BINARY_DIR}/posterity.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/posterity.bash RENAME posterity
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
