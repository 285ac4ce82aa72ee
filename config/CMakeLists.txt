marvio_folder(config)
target_link_libraries(marvio_config PUBLIC marvio_estimator PRIVATE yaml-cpp fmt::fmt)
