cmake_minimum_required(VERSION 4.4)
# There is no C here, but the CMake package of a Ceres built with SuiteSparse 7 needs the language.
project(marvio VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "Visual-inertial odometry")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "marvio needs GCC 16, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Name a newer one in CXX, and configure with --fresh.")
endif()

option(MARVIO_NATIVE "Use this CPU's vector instructions" ${PROJECT_IS_TOP_LEVEL})
option(MARVIO_TOOLS "Build the marvio command" ${PROJECT_IS_TOP_LEVEL})
option(MARVIO_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MARVIO_PYTHON "Build the Python module" OFF)
set(MARVIO_ROS "" CACHE STRING "Build the node for this ROS: 1 or 2")
set(MARVIO_HWCAPS "" CACHE STRING "Also install builds for these levels of x86-64, as x86-64-v3")
option(MARVIO_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR NOT MARVIO_TOOLS)
  set(MARVIO_HWCAPS "")
elseif(MARVIO_HWCAPS)
  set(MARVIO_SHARED_COMMAND ON)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and the scan reads each file once more
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # the command and libmarvio.so share their objects

find_package(Ceres 2.1 REQUIRED)
include(tools/packaging/shared_ceres.cmake)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(Threads REQUIRED)
include(tools/packaging/opencv.cmake)
marvio_find_opencv(core imgproc)

function(marvio_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  # Ceres is built for the baseline CPU, and both sides must agree on Eigen's alignment.
  target_compile_definitions(${target} PUBLIC EIGEN_MAX_ALIGN_BYTES=16)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -fno-math-errno
    -fno-semantic-interposition
    "$<$<CONFIG:>:-O2;-DNDEBUG>"  # inside a project with no build type, Eigen would crawl
    $<$<BOOL:${MARVIO_NATIVE}>:-march=native> $<$<BOOL:${MARVIO_WERROR}>:-Werror>)
  # The matrices are too small to gain from AVX-512, which took a tenth longer on a Skylake.
  if(MARVIO_NATIVE AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(${target} PRIVATE -mno-avx512f)
  endif()
  # GCC takes Eigen's wide loads, in branches that small vectors never reach, for faults.
  if(MARVIO_NATIVE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${target} PRIVATE -Wno-array-bounds)
  endif()
endfunction()

# Makes the current folder the target marvio_<folder>. Its headers, as "marvio/<folder>/x.h", are
# visible only to targets that link it, which keeps includes running one way.
function(marvio_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/(main\\.cc|(benchmarks|example|python|ros)/[^/]*)$")
  add_library(marvio_${folder} STATIC ${sources})
  set(include_dir ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${include_dir}/marvio)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_dir}/marvio/${folder} SYMBOLIC)
  target_include_directories(marvio_${folder} PUBLIC $<BUILD_INTERFACE:${include_dir}>)
  marvio_compile_options(marvio_${folder})
endfunction()

set(MARVIO_LIBRARY_FOLDERS marginalization factors frontend estimator config)
foreach(folder ${MARVIO_LIBRARY_FOLDERS})
  add_subdirectory(${folder})
endforeach()
include(tools/packaging/library.cmake)
if(MARVIO_TOOLS)
  add_subdirectory(tools)
endif()
if(MARVIO_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(tools/packaging/install.cmake)
endif()
