#include "marvio/tools/commands/flags.h"

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/run/presets.h"

DEFINE_string(config, "", "");
DEFINE_string(calibration, "", "");
DEFINE_string(output, "", "");
DEFINE_string(start, "", "");
DEFINE_string(duration, "", "");
DEFINE_int32(threads, 0, "");
DEFINE_validator(threads,
                 [](const char*, std::int32_t count) { return count >= 0 && count <= 1024; });
DEFINE_bool(overwrite, false, "");

namespace marvio {

std::vector<Command::Flag> SequenceFlags(const std::vector<Command::Flag>& more) {
  static const std::string kConfigHelp = fmt::format(
      "Options: a YAML file, a VINS config or a preset ({}).", Join(PresetNames(), ", "));
  std::vector<Command::Flag> flags = {
      {"config", "FILE", kConfigHelp.c_str()},
      {"calibration", "FILE[,FILE]", "EuRoC, Kalibr, OpenVINS or VINS; default: beside the data."},
      {"start", "S", "Seconds to skip after the first image."},
      {"duration", "S", "Seconds to process; default: all."}};
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

RunRequest RequestFromFlags(const Arguments& arguments) {
  if (arguments.operands.empty()) throw InputError("name a SEQUENCE, a folder in EuRoC's layout");
  if (arguments.operands.size() > 1) {
    throw InputError("expected one SEQUENCE, but {} follows it; options are key.path=value",
                     Quoted(arguments.operands[1]));
  }
  RunRequest request{arguments.operands[0], FLAGS_config, {}, arguments.assignments};
  if (std::error_code error; std::filesystem::exists(FLAGS_calibration, error)) {
    request.calibration = {FLAGS_calibration};  // its name may hold a comma
  } else {
    for (const std::string& file : Split(FLAGS_calibration, ',')) {
      request.calibration.emplace_back(file);
    }
  }
  if (!FLAGS_start.empty()) request.overrides.push_back("sequence.start=" + FLAGS_start);
  if (!FLAGS_duration.empty()) request.overrides.push_back("sequence.duration=" + FLAGS_duration);
  return request;
}

}  // namespace marvio
