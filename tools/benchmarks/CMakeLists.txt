# Built only when asked for: cmake --build build --target marvio_benchmarks
find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(marvio_benchmarks EXCLUDE_FROM_ALL live_benchmark.cc odometry_benchmark.cc)
  marvio_compile_options(marvio_benchmarks)
  target_link_libraries(marvio_benchmarks PRIVATE marvio_tools benchmark::benchmark_main)
  set_target_properties(marvio_benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
