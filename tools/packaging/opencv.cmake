# Defines opencv::<module> for each module named. Debian ships OpenCV's own CMake package only
# with all of its modules, which is several hundred megabytes.
function(marvio_find_opencv)
  find_path(OPENCV_INCLUDE_DIR opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
  foreach(module ${ARGN})
    if(NOT TARGET opencv::${module})
      find_library(OPENCV_${module}_LIBRARY opencv_${module} REQUIRED)
      add_library(opencv::${module} UNKNOWN IMPORTED)
      set_target_properties(opencv::${module} PROPERTIES
        IMPORTED_LOCATION ${OPENCV_${module}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${OPENCV_INCLUDE_DIR})
    endif()
  endforeach()
endfunction()
