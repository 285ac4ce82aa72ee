#include "marvio/config/config.h"

#include "marvio/config/calibration/calibration_formats.h"
#include "marvio/config/foreign_config.h"
#include "marvio/config/input_error.h"
#include "marvio/config/option_table.h"
#include "marvio/config/text.h"
#include "marvio/config/vins_config.h"

namespace marvio {

Config ReadConfig(const YamlNode& root) {
  if (IsVinsFile(root)) return ReadVinsConfig(root);
  if (std::optional<Config> config = ReadForeignConfig(root)) return *std::move(config);
  if (IsCalibrationFile(root)) {
    root.Fail("this is a calibration file; give it with --calibration");
  }
  Config config;
  config.notes = root.notes;
  YamlNode options = root;
  if (const YamlNode* section = root.Find("calibration")) {
    config.calibration = ReadCalibration({*section});
    options.children.erase(options.children.begin() + (section - root.children.data()));
  }
  OptionTable(config).Apply(options);
  return config;
}

Config LoadConfig(const std::filesystem::path& file) { return ReadConfig(ReadYamlFile(file)); }

std::string FormatConfig(const Config& config, bool with_help) {
  Config copy = config;
  std::string yaml = OptionTable(copy).ToYaml(with_help);
  const std::string calibration = FormatKalibr(config.calibration);
  if (calibration.empty()) return yaml;
  yaml += "calibration:\n";
  for (const std::string& line : Split(calibration, '\n')) {
    if (!line.empty()) yaml += fmt::format("  {}\n", line);
  }
  return yaml;
}

}  // namespace marvio
