#include "marvio/tools/simulator/sequence_writer.h"

#include <deque>
#include <future>

#include "marvio/config/calibration_file.h"
#include "marvio/config/input_error.h"
#include "marvio/config/sensor_tables.h"
#include "marvio/tools/output/line_file.h"
#include "marvio/tools/output/progress_bar.h"
#include "marvio/tools/output/rows.h"
#include "marvio/tools/output/run_folder.h"
#include "marvio/tools/process/interruption.h"
#include "marvio/tools/recordings/image_file.h"
#include "marvio/tools/simulator/simulation.h"

namespace marvio {
namespace {

LineFile& OpenTable(const std::filesystem::path& file, std::deque<LineFile>& tables) {
  CreateFolder(file.parent_path());
  return tables.emplace_back(file, ',');
}

std::filesystem::path CameraFolder(const std::filesystem::path& mav0, std::size_t camera) {
  return mav0 / fmt::format("cam{}", camera);
}

void WriteImages(const std::vector<cv::Mat>& images, const std::filesystem::path& mav0,
                 const std::string& name, FrameFormat format) {
  for (std::size_t camera = 0; camera < images.size(); ++camera) {
    const cv::Mat& image = images[camera];
    const std::filesystem::path file = CameraFolder(mav0, camera) / "data" / name;
    if (format == FrameFormat::kPng) {
      WritePng(file, image);
    } else {
      WriteWholeFile(file, FormatPgm(image));
    }
  }
}

void OpenCameraTable(const std::filesystem::path& folder, FrameFormat format,
                     std::deque<LineFile>& tables) {
  if (format == FrameFormat::kTracks) {
    OpenTable(folder / "tracks.csv", tables).Text(kTrackHeading).EndLine();
  } else {
    OpenTable(folder / "data.csv", tables).Text(kImageHeading).EndLine();
    CreateFolder(folder / "data");
  }
}

// A frame holds either images, which are all called `name`, or observations.
void WriteCameraRows(const SimulatedFrame& frame, const std::string& name,
                     std::deque<LineFile>& tables) {
  for (std::size_t i = 0; i < frame.images.size(); ++i) {
    tables[i].Integer(frame.image_stamp).Text(name).EndLine();
  }
  for (const FeatureObservation& each : frame.observations) {
    LineFile& table = tables[each.camera].Integer(frame.image_stamp).Integer(each.track);
    table.Number(each.pixel.x()).Number(each.pixel.y()).EndLine();
  }
}

void WriteSensors(Simulation& simulation, FrameFormat format, const std::filesystem::path& mav0) {
  const SimulationOptions& options = simulation.options();
  const std::vector<RigCamera>& cameras = options.calibration.cameras;
  std::deque<LineFile> tables;  // first the cameras'
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    OpenCameraTable(CameraFolder(mav0, i), format, tables);
    WriteWholeFile(CameraFolder(mav0, i) / "sensor.yaml",
                   FormatAslCamera(cameras[i], options.frame_rate));
  }
  LineFile& imu = OpenTable(mav0 / "imu0/data.csv", tables);
  imu.Text(kImuHeading).EndLine();
  WriteWholeFile(mav0 / "imu0/sensor.yaml",
                 FormatAslImu(options.calibration.imu_noise, options.imu_rate));
  LineFile& truth = OpenTable(mav0 / "state_groundtruth_estimate0/data.csv", tables);
  WriteStateHeader(truth);
  LineFile* fixes = options.gnss.rate > 0 ? &OpenTable(mav0 / "gnss0/data.csv", tables) : nullptr;
  if (fixes != nullptr) fixes->Text(kFixHeading).EndLine();
  LineFile* speeds =
      options.wheels.rate > 0 ? &OpenTable(mav0 / "wheel0/data.csv", tables) : nullptr;
  if (speeds != nullptr) speeds->Text(kSpeedHeading).EndLine();

  ProgressBar progress(simulation.frame_count(), "frames");
  std::future<void> saving = std::async([] {});  // one frame is saved while the next is drawn
  for (std::size_t done = 1; const auto frame = simulation.NextFrame(); ++done) {
    if (Interruption::Requested()) throw std::runtime_error("interrupted; nothing was written");
    for (const ImuSample& sample : frame->imu) {
      imu.Integer(sample.stamp).Fixed(sample.gyro).Fixed(sample.accel).EndLine();
      WriteState(simulation.StateAt(sample.stamp), truth);
    }
    for (const PositionFix& fix : frame->fixes) fixes->Text(FormatSensorRow(fix)).EndLine();
    for (const WheelSpeed& speed : frame->speeds) speeds->Text(FormatSensorRow(speed)).EndLine();
    const std::string name =
        fmt::format("{}.{}", frame->image_stamp, format == FrameFormat::kPng ? "png" : "pgm");
    WriteCameraRows(*frame, name, tables);
    saving.get();
    saving = std::async(std::launch::async, WriteImages, frame->images, mav0, name, format);
    progress.Show(done);
  }
  saving.get();
  for (LineFile& table : tables) table.Flush();
}

}  // namespace

void WriteSimulatedSequence(SimulationOptions options, FrameFormat format,
                            const std::filesystem::path& folder) {
  const std::filesystem::path draft = folder / "mav0.part";
  for (const char* name : {"mav0", "cam0", "mav0.part"}) {
    if (std::filesystem::exists(folder / name)) {
      throw InputError("{}: already holds {}; choose another folder", folder.string(), name);
    }
  }
  options.render = format != FrameFormat::kTracks;
  Simulation simulation(options);
  CreateFolder(folder);
  try {
    WriteSensors(simulation, format, draft);
  } catch (const std::exception&) {
    std::filesystem::remove_all(draft);
    throw;
  }
  std::filesystem::rename(draft, folder / "mav0");
}

}  // namespace marvio
