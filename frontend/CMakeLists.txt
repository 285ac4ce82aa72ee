marvio_folder(frontend)
target_link_libraries(marvio_frontend PUBLIC Eigen3::Eigen opencv::core)
