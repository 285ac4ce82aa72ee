# marvio::marvio, the library that applications link.
#
# Eigen's templates differ with the vector instructions that they are compiled for, and a linker
# keeps one copy of each. So this is a shared library that exports only namespace marvio and calls
# only its own copies: an application may use any flags.
add_library(marvio_library SHARED)
add_library(marvio::marvio ALIAS marvio_library)
foreach(folder ${MARVIO_LIBRARY_FOLDERS})
  target_sources(marvio_library PRIVATE $<TARGET_OBJECTS:marvio_${folder}>)
  target_link_libraries(marvio_library PRIVATE marvio_${folder})
  target_include_directories(marvio_library
    INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/${folder}/include>)
endforeach()
marvio_compile_options(marvio_library)
target_link_libraries(marvio_library PUBLIC Eigen3::Eigen opencv::core fmt::fmt)
target_link_options(marvio_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map LINKER:-Bsymbolic-functions)
set_target_properties(marvio_library PROPERTIES
  OUTPUT_NAME marvio
  EXPORT_NAME marvio
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
