# The shared libarchive loads libxml2 and ICU for formats that marvio does not read, which adds
# almost 3 ms to every start. The static one brings only the zip and tar readers.
find_path(ARCHIVE_INCLUDE_DIR archive.h REQUIRED)
find_library(ARCHIVE_STATIC_LIBRARY libarchive.a REQUIRED)
add_library(static_libarchive INTERFACE)
target_include_directories(static_libarchive SYSTEM INTERFACE ${ARCHIVE_INCLUDE_DIR})
target_link_libraries(static_libarchive INTERFACE ${ARCHIVE_STATIC_LIBRARY})
foreach(name bz2 lzma nettle z zstd)
  find_library(ARCHIVE_${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(static_libarchive INTERFACE ${ARCHIVE_${name}_LIBRARY})
endforeach()
