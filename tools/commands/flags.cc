#include "marvio/tools/commands/flags.h"

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/run/presets.h"

DEFINE_string(config, "", "");
DEFINE_string(calibration, "", "");
DEFINE_string(topics, "", "");
DEFINE_string(groundtruth, "", "");
DEFINE_string(map, "", "");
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
      {"calibration", "FILE[,FILE]", "Kalibr's, VINS's or another format; default: with the data."},
      {"topics", "NAME[,...]", "A bag's cameras, in their order, its IMU and its ground truth."},
      {"groundtruth", "FILE", "The IMU's true poses, in TUM's or EuRoC's form."},
      {"start", "S", "Seconds to skip after the first image."},
      {"duration", "S", "Seconds to process; default: all."}};
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

RunRequest RequestFromFlags(const Arguments& arguments) {
  if (arguments.operands.empty()) {
    throw InputError("name a SEQUENCE, a folder, bag, archive or video");
  }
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
  for (const char* flag : {"start", "duration", "topics", "groundtruth", "map"}) {
    const std::string value = gflags::GetCommandLineFlagInfoOrDie(flag).current_value;
    if (!value.empty()) request.overrides.push_back(fmt::format("sequence.{}={}", flag, value));
  }
  return request;
}

}  // namespace marvio
