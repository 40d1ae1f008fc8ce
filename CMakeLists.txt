cmake_minimum_required(VERSION 3.20)
project(posterity VERSION 0.1.0 LANGUAGES C CXX)

option(POSTERITY_TESTS "Build the unit tests" OFF)
option(POSTERITY_WERROR "Treat warnings as errors" OFF)
option(POSTERITY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(POSTERITY_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(POSTERITY_FUZZ "Build the libFuzzer targets; needs clang" OFF)
option(POSTERITY_SUNDIALS "Solve stiff ODEs and DAEs, with SUNDIALS 6" ON)
option(POSTERITY_MPI "Build the module with which the command runs under mpirun" OFF)
option(POSTERITY_PYTHON "Lay out the Python package in python/ of the build folder" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE -O2)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wno-psabi -fno-math-errno)
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>) # such symbols could not be made local
if(POSTERITY_WERROR)
  add_compile_options(-Werror)
endif()
if(POSTERITY_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(POSTERITY_SANITIZE_THREADS)
  add_compile_options(-O1 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

find_package(Threads REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|engine/lanes|solvers/lanes|solvers/sundials)/")
add_library(posterity_core STATIC ${library_sources})
target_include_directories(posterity_core PUBLIC include src)
target_link_libraries(posterity_core PUBLIC m Threads::Threads)

file(GLOB stan_library CONFIGURE_DEPENDS src/stdlib/stan/*.stan)
add_custom_command(
  OUTPUT library_text.c
  COMMAND ${CMAKE_COMMAND} -DNAME=library_text "-DFILES=${stan_library}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${stan_library} cmake/embed.cmake
  VERBATIM)
target_sources(posterity_core PRIVATE library_text.c)

# The engine's inner loops, once for each instruction set and number of lanes; src/engine/machine.c picks one.
# Switches are compiled to comparisons, since hosts that guard against Spectre mispredict every indirect jump.
function(add_lanes_build user name lanes width)
  add_library(lanes_${name}_${lanes} OBJECT src/engine/lanes/tape.c src/engine/lanes/kernel.c
                                            src/engine/lanes/primitive.c)
  target_include_directories(lanes_${name}_${lanes} PRIVATE src)
  target_compile_definitions(lanes_${name}_${lanes} PRIVATE BUILD=${name}_${lanes} LANES=${lanes} WIDTH=${width})
  target_compile_options(lanes_${name}_${lanes} PRIVATE -ffp-contract=off -fno-jump-tables ${ARGN})
  target_sources(${user} PRIVATE $<TARGET_OBJECTS:lanes_${name}_${lanes}>)
endfunction()
add_lanes_build(posterity_core baseline 4 2)
add_lanes_build(posterity_core baseline 8 2)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_lanes_build(posterity_core avx2 4 4 -mavx2 -mfma)
  add_lanes_build(posterity_core avx2 8 4 -mavx2 -mfma)
  add_lanes_build(posterity_core avx512 8 8 -mavx512f -mavx512dq -mfma)
endif()

# The ODE stepper, likewise; src/solvers/ode.c picks one. A row of its lanes is one vector.
function(add_stepper_build name lanes)
  add_library(stepper_${name} OBJECT src/solvers/lanes/stepper.c)
  target_include_directories(stepper_${name} PRIVATE src)
  target_compile_definitions(stepper_${name} PRIVATE BUILD=${name} LANES=${lanes} WIDTH=${lanes})
  target_compile_options(stepper_${name} PRIVATE -ffp-contract=off ${ARGN})
  target_sources(posterity_core PRIVATE $<TARGET_OBJECTS:stepper_${name}>)
endfunction()
add_stepper_build(baseline 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_stepper_build(avx2 4 -mavx2 -mfma)
  add_stepper_build(avx512 8 -mavx512f -mavx512dq -mfma)
endif()

# Libraries are linked statically where they can be: loading them would take longer than a small fit does.
find_library(JSON_C NAMES libjson-c.a REQUIRED)
target_link_libraries(posterity_core PUBLIC ${JSON_C})

# All but libcsv, whose licence (LGPL) asks that it can be replaced.
find_library(LIBCSV NAMES csv REQUIRED)
target_link_libraries(posterity_core PUBLIC ${LIBCSV})

# The reference routines, not the system's chosen BLAS: src/base/linalg.c loads OpenBLAS when it is worth the time.
find_library(REFERENCE_LAPACK NAMES liblapack_pic.a liblapack.a REQUIRED)
find_library(REFERENCE_BLAS NAMES libblas.a PATH_SUFFIXES blas REQUIRED)
target_link_libraries(posterity_core PUBLIC ${REFERENCE_LAPACK} ${REFERENCE_BLAS} ${CMAKE_DL_LIBS} m)
target_link_options(posterity_core PUBLIC LINKER:--exclude-libs,liblapack_pic.a:libblas.a)

if(POSTERITY_SUNDIALS)
  find_library(CVODES NAMES libsundials_cvodes.a REQUIRED)
  find_library(IDAS NAMES libsundials_idas.a REQUIRED)
  set(SUNDIALS ${CVODES} ${IDAS})
  target_sources(posterity_core PRIVATE src/solvers/sundials/implicit.c)
  target_link_libraries(posterity_core PUBLIC ${SUNDIALS} m)
  set_source_files_properties(src/solvers/ode.c PROPERTIES COMPILE_DEFINITIONS POSTERITY_SUNDIALS)
endif()

set_source_files_properties(src/api/objects.c PROPERTIES COMPILE_DEFINITIONS POSTERITY_VERSION="${PROJECT_VERSION}")

# The core shows every internal name, for the unit tests. The libraries are made from one object that shows only the
# public ones, and the command is a client like any other.
# For Clang, CMake would pick a linker that cannot merge section groups, so the compiler is asked for its own.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-prog-name=ld OUTPUT_VARIABLE linker OUTPUT_STRIP_TRAILING_WHITESPACE)
add_custom_command(
  OUTPUT posterity.o
  COMMAND ${linker} -r --force-group-allocation --whole-archive $<TARGET_FILE:posterity_core>
          --no-whole-archive ${JSON_C} ${REFERENCE_LAPACK} ${REFERENCE_BLAS} ${SUNDIALS} -o posterity.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=posterity_* posterity.o
  DEPENDS posterity_core
  VERBATIM)
add_library(posterity_static STATIC posterity.o)
set(system_libraries ${LIBCSV} ${CMAKE_DL_LIBS} m pthread) # all that the object still needs, but for C++'s
target_link_libraries(posterity_static INTERFACE ${system_libraries} $<INSTALL_INTERFACE:stdc++>)
add_library(posterity_shared SHARED posterity.o)
target_link_libraries(posterity_shared PRIVATE ${system_libraries})
target_link_options(posterity_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(posterity_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(posterity_static posterity_shared PROPERTIES OUTPUT_NAME posterity LINKER_LANGUAGE CXX
                      INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
add_dependencies(posterity_shared posterity_static) # or a parallel Make would write the object twice

find_library(POPT NAMES libpopt.a popt REQUIRED)
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(posterity ${command_sources})
target_link_libraries(posterity PRIVATE posterity_static ${POPT})
set_target_properties(posterity PROPERTIES LINKER_LANGUAGE CXX)
if(NOT POSTERITY_SANITIZE AND NOT POSTERITY_SANITIZE_THREADS)
  target_link_options(posterity PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
endif()

if(POSTERITY_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  add_library(posterity-mpi MODULE src/cli/mpi/module.c)
  target_include_directories(posterity-mpi PRIVATE include)
  target_link_libraries(posterity-mpi PRIVATE MPI::MPI_C)
  set_target_properties(posterity-mpi PROPERTIES PREFIX "")
  add_dependencies(posterity posterity-mpi)
endif()

add_library(posterity::posterity ALIAS posterity_shared)
if(POSTERITY_PYTHON)
  include(cmake/python.cmake)
endif()
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()

if(POSTERITY_FUZZ)
  target_compile_options(posterity_core PUBLIC -fsanitize=fuzzer-no-link)
  # clang takes many minutes to instrument the inner loops.
  get_directory_property(inner_loops BUILDSYSTEM_TARGETS)
  list(FILTER inner_loops INCLUDE REGEX "^(lanes|stepper)_")
  foreach(target ${inner_loops})
    target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  endforeach()
  foreach(name model data fit)
    add_executable(fuzz_${name} tests/fuzz/fuzz_${name}.c)
    target_link_libraries(fuzz_${name} posterity_core -fsanitize=fuzzer)
  endforeach()
  target_sources(fuzz_model PRIVATE tests/fuzz/mutate_words.c)
endif()

if(POSTERITY_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_test(NAME example_coin COMMAND coin ${PROJECT_SOURCE_DIR}/examples/coin.stan)
  set_tests_properties(example_coin PROPERTIES PASS_REGULAR_EXPRESSION "^theta = 0.5[89][0-9] \\+- 0.04[0-9]\n$")
  file(GLOB unit_tests CONFIGURE_DEPENDS tests/unit/test_*.c)
  foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} posterity_core cmocka)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  add_lanes_build(test_engine wide 8 8 -O1 -fno-sanitize=all)
endif()
