# Debian's CMake package names the static Ceres. Linked in, its Eigen code and marvio's would be
# merged, although code built for AVX allocates matrices in another way. The shared Ceres beside
# it keeps its own copies.
get_target_property(ceres_file Ceres::ceres LOCATION)
cmake_path(REPLACE_EXTENSION ceres_file .so OUTPUT_VARIABLE shared_ceres_file)
if(NOT ceres_file MATCHES "\\.a$")
  return()
elseif(EXISTS ${shared_ceres_file})
  get_target_property(ceres_configurations Ceres::ceres IMPORTED_CONFIGURATIONS)
  foreach(configuration ${ceres_configurations})
    set_target_properties(Ceres::ceres PROPERTIES
      IMPORTED_LOCATION_${configuration} ${shared_ceres_file})
  endforeach()
elseif(MARVIO_NATIVE)
  message(WARNING "${ceres_file} is static: unless it too was built with -march=native, "
                  "configure with -DMARVIO_NATIVE=OFF.")
endif()
