# Builds the C examples against an installed Posterity, or as a part of its own build.
cmake_minimum_required(VERSION 3.20)
project(posterity_examples C)

if(NOT TARGET posterity::posterity)
  find_package(posterity 0.1 REQUIRED)
endif()
foreach(name coin density)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} posterity::posterity m)
endforeach()
