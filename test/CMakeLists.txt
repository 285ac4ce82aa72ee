find_package(GTest REQUIRED)
include(GoogleTest)

# One executable for each code folder. Tests of the estimator draw on the simulator in tools/.
function(marvio_test folder library)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_test ${sources})
  marvio_compile_options(${folder}_test)
  # Tests spend their time in the library; optimizing their own code only slows the build.
  target_compile_options(${folder}_test PRIVATE -O1)
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${folder}_test PRIVATE MARVIO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_test PRIVATE ${library} GTest::gmock_main)
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST)
endfunction()

marvio_test(marginalization marvio_marginalization)
marvio_test(factors marvio_factors)
marvio_test(frontend "marvio_frontend;opencv::imgproc")
marvio_test(estimator marvio_tools)
marvio_test(config marvio_config)
marvio_test(tools marvio_tools)

# Some tests use the command and the library as a user does.
add_dependencies(tools_test marvio marvio_library)
target_compile_definitions(tools_test PRIVATE MARVIO_COMMAND_DIR="$<TARGET_FILE_DIR:marvio>")
set_property(SOURCE tools/shared_library_test.cc PROPERTY COMPILE_DEFINITIONS
  MARVIO_COMPILER="${CMAKE_CXX_COMPILER} -I$<JOIN:$<TARGET_PROPERTY:marvio_config,INCLUDE_DIRECTORIES>, -I>")

add_executable(marvio_example ${PROJECT_SOURCE_DIR}/tools/example/example.cc)
target_link_libraries(marvio_example PRIVATE marvio::marvio)
add_test(NAME Example.HoldsStill COMMAND marvio_example)

# The optional parts are tested from Python, as their users meet them.
function(marvio_python_test name script)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME ${name} COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_property(TEST ${name} PROPERTY ENVIRONMENT MARVIO_COMMAND=$<TARGET_FILE:marvio> ${ARGN})
  set_property(TEST ${name} PROPERTY TIMEOUT 300)
endfunction()

if(MARVIO_PYTHON)
  marvio_python_test(Python.Module python/test_module.py PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
if(MARVIO_ROS EQUAL 1)
  marvio_python_test(Ros1.Node ros/test_ros1_node.py MARVIO_BUILD=${PROJECT_BINARY_DIR})
elseif(MARVIO_ROS EQUAL 2)
  foreach(package rclcpp sensor_msgs nav_msgs)
    find_package(${package} REQUIRED)
  endforeach()
  marvio_test(ros "marvio_tools;rclcpp::rclcpp;${sensor_msgs_TARGETS};${nav_msgs_TARGETS}")
  add_dependencies(ros_test marvio marvio_node)
  target_compile_definitions(ros_test PRIVATE MARVIO_COMMAND_DIR="$<TARGET_FILE_DIR:marvio>")
endif()
