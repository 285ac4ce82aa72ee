find_package(gflags REQUIRED)
find_package(nlohmann_json REQUIRED)

marvio_folder(tools)
target_link_libraries(marvio_tools
  PUBLIC marvio_config opencv::imgproc fmt::fmt gflags nlohmann_json::nlohmann_json yaml-cpp
         Threads::Threads)
