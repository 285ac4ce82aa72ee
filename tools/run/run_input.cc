#include "marvio/tools/run/run_input.h"

#include <algorithm>

#include "marvio/config/input_error.h"
#include "marvio/config/option_table.h"
#include "marvio/config/text.h"
#include "marvio/tools/checks/sequence_checks.h"
#include "marvio/tools/recordings/file_source.h"
#include "marvio/tools/recordings/tables.h"
#include "marvio/tools/run/aiding_setup.h"
#include "marvio/tools/run/presets.h"

namespace marvio {
namespace {

TopicHints HintsFrom(const Config& config) {
  TopicHints hints{.imu = config.calibration.imu_topic,
                   .wants_truth = config.sequence.groundtruth.empty(),
                   .wants_fixes = config.odometry.gnss.use,
                   .wants_speeds = config.odometry.wheels.use};
  for (const CalibratedCamera& camera : config.calibration.cameras) {
    hints.cameras.push_back(camera.topic);
  }
  std::string named = config.sequence.topics;
  std::ranges::replace(named, ' ', ',');
  hints.named = Split(named, ',');
  std::erase(hints.named, "");
  return hints;
}

int ChooseCameraCount(CameraUse use, const Recording& recording, CalibrationParts& parts,
                      std::vector<std::string>& notes) {
  const int present = use == CameraUse::kMono ? 1 : recording.CountCameras();
  recording.CompleteCalibration(present, parts);
  const int count = std::min(present, static_cast<int>(parts.cameras.size()));
  if (use == CameraUse::kStereo && count < 2) {
    throw InputError(
        "{}: stereo needs {}; give cameras=mono to run with one camera", recording.path().string(),
        present < 2 ? "a second camera, as a folder cam1 or a topic" : "a calibration of cam1");
  }
  if (count < present) notes.emplace_back("cam1 has no calibration, so this run is mono");
  return count;
}

void LoadGroundTruth(const std::string& file, Sequence& sequence) {
  RowRepairs repairs;
  sequence.truth = ParseTruthOfEitherForm(DiskFiles().ReadTable(file), file, repairs);
  sequence.files.emplace_back(file);
  const StreamTiming truth = MeasureStream(sequence.truth);
  const StreamTiming imu = MeasureStream(sequence.imu);
  if (truth.count == 0 || Overlap(truth, imu) < 0) {
    throw InputError(
        "{}: its {} poses ({:.3f} to {:.3f} s) lie outside the recording ({:.3f} to {:.3f} s); "
        "their stamps must be on its clock, in seconds or nanoseconds",
        file, truth.count, ToSeconds(truth.first), ToSeconds(truth.last), ToSeconds(imu.first),
        ToSeconds(imu.last));
  }
}

void CutToSpan(RunInput& input) {
  const SequenceOptions& span = input.config.sequence;
  std::vector<FrameEntry>& frames = input.sequence.frames;
  std::vector<ImuSample>& imu = input.sequence.imu;
  const double length = ToSeconds(frames.back().stamp - frames.front().stamp);
  // Stamps jitter, and a whole second should not fall on either side of a frame by chance.
  constexpr Nanoseconds kSlack = 100'000;
  const Nanoseconds begin = frames.front().stamp + ToNanoseconds(span.start) - kSlack;
  std::erase_if(frames, [&](const FrameEntry& frame) {
    return frame.stamp < begin ||
           (span.duration > 0 && frame.stamp - begin >= ToNanoseconds(span.duration));
  });
  const Nanoseconds offset = ToNanoseconds(input.calibration.time_offset);
  input.frames_without_imu = static_cast<int>(std::erase_if(frames, [&](const FrameEntry& frame) {
    return frame.stamp + offset < imu.front().stamp || frame.stamp + offset > imu.back().stamp;
  }));
  if (frames.empty()) {
    throw InputError("no image with IMU data from --start {} on; the images span {:.1f} s",
                     span.start, length);
  }
  if (span.start > 0) {
    const Nanoseconds first = frames.front().stamp + offset - ToNanoseconds(0.1);
    std::erase_if(imu, [&](const ImuSample& sample) { return sample.stamp < first; });
    const auto is_earlier = [&](const auto& row) { return row.stamp < first; };
    std::erase_if(input.sequence.gnss.fixes, is_earlier);
    std::erase_if(input.sequence.speeds, is_earlier);
  }
}

}  // namespace

std::string DescribeInput(const RunInput& input) {
  return fmt::format("{} with {}", input.sequence.path.string(), input.camera_file.string());
}

std::unique_ptr<FrameStream> OpenFrames(const RunInput& input, int threads) {
  return input.recording->OpenFrames(input.sequence.frames, input.calibration, threads);
}

Config LoadConfigWithOverrides(const std::string& file_or_preset,
                               const std::vector<std::string>& overrides) {
  Config config = file_or_preset.empty() ? Config() : LoadConfigOrPreset(file_or_preset);
  const OptionTable table(config);
  for (const std::string& assignment : overrides) table.Assign(assignment);
  if (std::string& map = config.sequence.map; !map.empty()) map = std::filesystem::absolute(map);
  config.odometry.map.enabled |= !config.sequence.map.empty() || config.output.colmap;
  CheckOptions(config.odometry);
  return config;
}

RunInput LoadRunInput(const RunRequest& request, const OnOpened& on_opened) {
  RunInput input;
  Config& config = input.config = LoadConfigWithOverrides(request.config, request.overrides);
  input.notes = config.notes;
  CalibrationParts parts = LoadCalibration(request.calibration);
  parts.FillFrom(config.calibration);
  config.calibration = parts;
  input.recording = OpenRecording(request.sequence, HintsFrom(config));
  if (!config.sequence.topics.empty() && input.recording->ListTopics().empty()) {
    input.notes.emplace_back("this recording has no topics, so sequence.topics has no effect");
  }
  if (on_opened) on_opened(*input.recording);

  const int camera_count = ChooseCameraCount(config.cameras, *input.recording, parts, input.notes);
  parts.cameras.resize(camera_count);
  input.notes.insert(input.notes.end(), parts.notes.begin(), parts.notes.end());
  if (!parts.imu_noise) {
    input.notes.emplace_back("no file gives the IMU's noise, so EuRoC's is assumed");
  }

  input.sequence = input.recording->ReadIndex(camera_count);
  CheckStamps(input.sequence);
  if (std::string& file = config.sequence.groundtruth; !file.empty()) {
    LoadGroundTruth(file, input.sequence);
    file = std::filesystem::absolute(file);  // so that the run's config works from any folder
  }
  if (config.odometry.map.enabled && input.sequence.kind == FrameKind::kFeatures) {
    input.notes.emplace_back("places are known by their images, so with tracks no loop is closed");
  }
  input.notes.insert(input.notes.end(), input.sequence.notes.begin(), input.sequence.notes.end());
  input.imu_rate = MeasureStream(input.sequence.imu).rate;
  parts.ConvertNoiseToDensity(input.imu_rate);
  config.calibration.ConvertNoiseToDensity(input.imu_rate);
  input.calibration = parts.ToCalibration(&input.notes);
  input.camera_file = parts.camera_file;
  input.calibration_parts = std::move(parts);
  if (config.sequence.check) CheckImuUnits(input.sequence, config.odometry.imu.gravity);
  SetUpAiding(input);
  CutToSpan(input);
  return input;
}

}  // namespace marvio
