#include "marvio/tools/run/presets.h"

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/config/yaml/yaml_node.h"
#include "preset_texts.h"

namespace marvio {

std::vector<std::string> PresetNames() {
  std::vector<std::string> names;
  for (const PresetText& preset : kPresetTexts) names.emplace_back(preset.name);
  return names;
}

Config LoadConfigOrPreset(const std::filesystem::path& name) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(name, error);
  // A folder does not hide a preset: an earlier run's --output may well have that name.
  if (exists(status) && !is_directory(status)) return LoadConfig(name);
  for (const PresetText& preset : kPresetTexts) {
    std::filesystem::path file = std::filesystem::path("config") / preset.name;
    const bool is_bare_name = name == file || name == file.filename();
    file += ".yaml";
    if (is_bare_name || name == file || name == file.filename()) {
      return ReadConfig(ParseYaml(preset.yaml, file));
    }
  }
  throw InputError("{}: no such config file or preset ({})", name.string(),
                   Join(PresetNames(), ", "));
}

}  // namespace marvio
