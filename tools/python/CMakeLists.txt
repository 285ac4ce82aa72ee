find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
# A wheel may meet any NumPy, and Debian 12's pybind11 knows only Debian 12's.
if(SKBUILD)
  find_package(pybind11 3.1 CONFIG REQUIRED)
else()
  find_package(pybind11 2.10 CONFIG REQUIRED)
endif()

# The package is the module itself, beside its stubs. It is usable from build/python too.
set(package ${PROJECT_BINARY_DIR}/python/marvio)
pybind11_add_module(marvio_python NO_EXTRAS module.cc)
marvio_compile_options(marvio_python)
target_link_libraries(marvio_python PRIVATE marvio_tools)
target_compile_definitions(marvio_python PRIVATE MARVIO_VERSION="${PROJECT_VERSION}")
# As in libmarvio.so, Eigen's templates must not meet another module's.
target_link_options(marvio_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(marvio_python PROPERTIES OUTPUT_NAME __init__ LIBRARY_OUTPUT_DIRECTORY ${package})
file(TOUCH ${CMAKE_CURRENT_BINARY_DIR}/py.typed)

install(TARGETS marvio_python DESTINATION marvio COMPONENT python EXCLUDE_FROM_ALL)
install(FILES __init__.pyi ${CMAKE_CURRENT_BINARY_DIR}/py.typed
        DESTINATION marvio COMPONENT python EXCLUDE_FROM_ALL)
