#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/commands/flags.h"

namespace marvio {
namespace {

int PrintConfig(const Arguments& arguments) {
  if (!arguments.operands.empty()) {
    throw InputError("unexpected {}; give a file with --config", Quoted(arguments.operands[0]));
  }
  Config config = LoadConfigWithOverrides(FLAGS_config, arguments.assignments);
  if (config.calibration.noise_is_per_sample) {
    config.calibration.imu_noise.reset();
    config.notes.emplace_back("the IMU's noise is left out: converting it takes a sequence's rate");
  }
  for (const auto* notes : {&config.notes, &config.calibration.notes}) {
    for (const std::string& note : *notes) fmt::print(stderr, "note: {}\n", note);
  }
  fmt::print("{}", FormatConfig(config, true));
  return kExitDone;
}

}  // namespace

Command ConfigCommand() {
  return {"config",
          "Print every option with its value, range, unit and meaning, as YAML.",
          "[--config FILE] [key.path=value ...]",
          "marvio config window.size=15 > my.yaml",
          {{"config", "FILE", "Show this file's values in place of the defaults."}},
          PrintConfig};
}

}  // namespace marvio
