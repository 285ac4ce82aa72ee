marvio_folder(marginalization)
target_link_libraries(marvio_marginalization PUBLIC Ceres::ceres Eigen3::Eigen)
