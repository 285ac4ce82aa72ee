# Writes preset_texts.h, with the name and the text of each config/*.yaml. The next build takes up
# a file that was added, changed or removed.
function(marvio_embed_presets target)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/*.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file ${files})
    cmake_path(GET file STEM LAST_ONLY name)
    file(READ ${file} yaml)
    string(APPEND entries "{\"${name}\", R\"preset(${yaml})preset\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/preset_texts.h @ONLY CONTENT [[
#pragma once
struct PresetText {
  const char* name;
  const char* yaml;
};
inline constexpr PresetText kPresetTexts[] = {
@entries@};
]])
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
