# The Python package, whole, in python/posterity of the build folder: the tests import it there, and a wheel is a copy.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(package ${PROJECT_BINARY_DIR}/python/posterity)

# This copy of the library needs only the C library from the system. It finds libcsv beside itself.
add_library(posterity_python MODULE posterity.o)
add_dependencies(posterity_python posterity_static)
target_link_libraries(posterity_python PRIVATE ${system_libraries})
target_link_options(posterity_python PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL
                    LINKER:--no-undefined LINKER:--strip-all)
set_target_properties(posterity_python PROPERTIES OUTPUT_NAME posterity LINKER_LANGUAGE CXX INSTALL_RPATH $ORIGIN
                      BUILD_WITH_INSTALL_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${package})
if(LIBCSV)
  configure_file(${LIBCSV} ${package}/libcsv.so.3 COPYONLY)
endif()

file(GLOB modules CONFIGURE_DEPENDS python/posterity/*.*)
add_custom_command(
  OUTPUT ${package}/_header.py
  COMMAND ${CMAKE_COMMAND} -E copy ${modules} ${package}
  COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/python/read_header.py ${PROJECT_SOURCE_DIR}/include/posterity.h
          ${package}/_header.py
  COMMAND ${CMAKE_COMMAND} -E touch ${package}/_header.py
  DEPENDS ${modules} python/read_header.py include/posterity.h
  VERBATIM)
add_custom_target(python_package ALL DEPENDS ${package}/_header.py posterity_python)

if(SKBUILD)
  install(DIRECTORY ${package} DESTINATION . USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

  # The command is the native one, for a Python launcher would take longer than most fits. It cannot know where the
  # package is, so it has its own libcsv.
  set_target_properties(posterity PROPERTIES INSTALL_RPATH $ORIGIN/../lib/posterity)
  install(TARGETS posterity DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(FILES ${package}/libcsv.so.3 DESTINATION ${SKBUILD_DATA_DIR}/lib/posterity)

  # The licences of all that is linked in or carried, as the packages that it was built from state them.
  foreach(name libblas-dev libboost-math-dev libcsv-dev libjson-c-dev liblapack-dev libpopt-dev librandom123-dev
               libstdc++6 libsundials-dev)
    set(notice /usr/share/doc/${name}/copyright)
    if(EXISTS ${notice})
      file(REAL_PATH ${notice} notice)
      install(FILES ${notice} RENAME ${name}.txt DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
    else()
      message(WARNING "${notice} is missing, so add that licence before you pass this wheel on")
    endif()
  endforeach()
  # Those notices refer to these.
  install(FILES /usr/share/common-licenses/LGPL-2.1 /usr/share/common-licenses/GPL-3
          DESTINATION ${SKBUILD_METADATA_DIR}/licenses OPTIONAL)
endif()
