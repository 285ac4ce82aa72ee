find_package(PNG REQUIRED)
find_library(STB_LIBRARY stb REQUIRED)

marvio_folder(config)
target_link_libraries(marvio_config
  PUBLIC marvio_estimator PRIVATE yaml-cpp fmt::fmt PNG::PNG ${STB_LIBRARY})
