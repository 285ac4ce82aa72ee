marvio_folder(estimator)
target_link_libraries(marvio_estimator
  PUBLIC marvio_frontend marvio_factors marvio_marginalization PRIVATE fmt::fmt glog::glog Threads::Threads)
