include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Installs a header and those it includes. The library's inner headers stay behind: they pass
# dynamic Eigen matrices, which code built for other vector instructions cannot free.
function(marvio_install_header header)
  get_property(installed GLOBAL PROPERTY MARVIO_INSTALLED_HEADERS)
  if(header IN_LIST installed)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY MARVIO_INSTALLED_HEADERS ${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/marvio/${folder})
  file(STRINGS ${header} includes REGEX "^#include \"marvio/")
  list(TRANSFORM includes REPLACE "^#include \"marvio/([^\"]+)\".*" "\\1")
  foreach(included ${includes})
    marvio_install_header(${included})
  endforeach()
endfunction()

marvio_install_header(estimator/live_odometry.h)
marvio_install_header(estimator/geodetic_frame.h)
marvio_install_header(config/sequence_recorder.h)
marvio_install_header(config/config.h)
marvio_install_header(config/input_error.h)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/marvio)
install(TARGETS marvio_library EXPORT marvioTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT marvioTargets NAMESPACE marvio:: DESTINATION ${package_dir})
write_basic_package_version_file(marvioConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/marvioConfig.cmake ${CMAKE_CURRENT_LIST_DIR}/opencv.cmake
              ${PROJECT_BINARY_DIR}/marvioConfigVersion.cmake
        DESTINATION ${package_dir})

if(MARVIO_TOOLS)
  install(TARGETS marvio)
endif()
install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/marvio FILES_MATCHING PATTERN *.yaml)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

# A package runs on other machines, so a build for this CPU has none.
if(NOT MARVIO_NATIVE)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The marvio authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ffmpeg (>= 7:5.1)")  # It is run only for a video.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libeigen3-dev, libfmt-dev, libopencv-core-dev, parallel")
  include(CPack)
endif()
