#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "marvio/config/config.h"
#include "marvio/tools/recordings/recording.h"
#include "marvio/tools/run/geodesy.h"

namespace marvio {

// What the command line says about a run.
struct RunRequest {
  std::filesystem::path sequence;
  std::string config;  // a file, the name of a preset, or empty for the defaults
  std::vector<std::filesystem::path> calibration;
  std::vector<std::string> overrides;  // each "key.path=value"
};

// All that a run depends on.
struct RunInput {
  // Its `calibration` is the part that did not come from beside the data, so the config and the
  // sequence together reproduce the run.
  Config config;
  std::unique_ptr<Recording> recording;
  Sequence sequence;                   // its index, cut to the configured span and to the IMU's
  int frames_without_imu = 0;          // in the configured span, and cut
  Calibration calibration;             // of the cameras in use, with their masks
  std::filesystem::path camera_file;   // that calibrates cam0
  CalibrationParts calibration_parts;  // that `calibration` was made from
  double imu_rate = 0;                 // Hz, over the whole sequence
  std::optional<Geodesy> geodesy;      // by which fixes in WGS 84 became metres
  std::vector<std::string> notes;      // to show once
};

// Names the sequence and its calibration, for a fault that may lie in either.
std::string DescribeInput(const RunInput& input);

// These throw InputError. The first streams `input.sequence.frames`; see Recording::OpenFrames().
std::unique_ptr<FrameStream> OpenFrames(const RunInput& input, int threads);
Config LoadConfigWithOverrides(const std::string& file_or_preset,
                               const std::vector<std::string>& overrides);
// Also checks the stamps and the IMU's units. `on_opened` sees the recording before any of it is
// read, and so even if it is then refused.
using OnOpened = std::function<void(const Recording&)>;
RunInput LoadRunInput(const RunRequest& request, const OnOpened& on_opened = {});

}  // namespace marvio
