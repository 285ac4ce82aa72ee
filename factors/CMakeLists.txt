marvio_folder(factors)
target_link_libraries(marvio_factors PUBLIC Ceres::ceres Eigen3::Eigen)
