#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numbers>

#include "marvio/config/input_error.h"
#include "marvio/tools/checks/diagnosis.h"
#include "marvio/tools/checks/sequence_checks.h"
#include "marvio/tools/checks/stereo_check.h"
#include "marvio/tools/checks/turn_log.h"
#include "marvio/tools/commands/flags.h"
#include "marvio/tools/output/progress_bar.h"
#include "marvio/tools/recordings/image_loader.h"

namespace marvio {
namespace {

void PrintStream(std::string_view name, const StreamTiming& stream) {
  fmt::print("{:<9}{} rows over {:.2f} s at {:.1f} Hz, ", name, stream.count,
             ToSeconds(stream.last - stream.first), stream.rate);
  if (stream.gaps == 0) {
    fmt::print("no gaps\n");
  } else {
    fmt::print("{} gaps, the longest {:.3f} s\n", stream.gaps, stream.longest_gap);
  }
}

void PrintTables(const RunInput& input) {
  const Sequence& sequence = input.sequence;
  for (int camera = 0; camera < sequence.camera_count; ++camera) {
    std::vector<Nanoseconds> stamps;
    for (const FrameFiles& frame : sequence.frames) {
      if (!frame.images[camera].empty()) stamps.push_back(frame.stamp);
    }
    PrintStream(fmt::format("cam{}", camera), MeasureStamps(stamps));
  }
  const StreamTiming imu = MeasureStream(sequence.imu);
  PrintStream("imu0", imu);
  if (!sequence.truth.empty()) PrintStream("Truth", MeasureStream(sequence.truth));
  fmt::print("Overlap  {:.2f} s of images have IMU data; {} frames have none\n",
             Overlap(imu, MeasureStream(sequence.frames)), input.frames_without_imu);
  fmt::print("Rows     {} duplicate, {} swapped\n", sequence.repairs.duplicates,
             sequence.repairs.swapped);
  const ImuMagnitudes size = MeasureImu(sequence.imu);
  fmt::print("Readings typically {:.2f} m/s^2 and {:.2f} rad/s, up to {:.2f} rad/s\n",
             size.median_accel, size.median_gyro, size.peak_gyro);
}

struct CameraTurns {
  CameraTurns(const RunInput& input, int camera)
      : imu(input.sequence.imu, input.calibration.time_offset),
        log(imu, input.calibration.cameras[camera]) {}

  ImuRecord imu;
  TurnLog log;
};

void ReadAllImages(const RunInput& input, std::deque<CameraTurns>& cameras, StereoCheck& stereo) {
  const std::vector<FrameFiles>& frames = input.sequence.frames;
  ImageLoader loader(frames, input.calibration, FLAGS_threads);
  ProgressBar progress(frames.size(), "frames");
  std::vector<std::string> faults;
  int readable = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::vector<GrayImage> images = loader.Next();
    std::vector<cv::Mat> pixels;
    for (const GrayImage& image : images) {
      cameras[pixels.size()].log.AddImage(frames[i].stamp, image.pixels);
      pixels.push_back(image.pixels);
      readable += image.pixels.empty() ? 0 : 1;
      if (!image.fault.empty()) faults.push_back(image.fault);
    }
    if (i % (1 + frames.size() / 10) == 0) stereo.Try(pixels);
    progress.Show(i + 1);
  }
  progress.Clear();
  if (readable == 0) throw InputError("no image could be read; the first: {}", faults.front());
  fmt::print("Images   {} read, {} unreadable{}\n", readable, faults.size(),
             faults.empty() ? "" : "; the first: " + faults.front());
}

void PrintFindings(const CameraFindings& findings) {
  constexpr double kDegrees = 180 / std::numbers::pi;
  const GyroAgreement& gyro = findings.gyro;
  if (gyro.turns >= kFewestTurns) {
    fmt::print("Rotation cam{} and gyroscope differ by {:.3f} rad/s in turns of {:.3f} rad/s\n",
               findings.camera, gyro.residual, gyro.motion);
  }
  if (gyro.Fits()) {
    fmt::print("         best fit: {:.1f} +- {:.1f} degrees from the calibration\n",
               kDegrees * gyro.angle, kDegrees * gyro.weakest_sigma);
  }
  if (gyro.LagIsKnown()) {
    fmt::print(
        "Clock    cam{} matches the gyroscope at {:+.0f} ms from the calibration, +- {:.1f}\n",
        findings.camera, 1e3 * gyro.lag, 1e3 * gyro.lag_sigma);
  }
  if (findings.lens.fits) {
    fmt::print("Lens     cam{}'s is {:.1f} +- {:.1f}% from the one that fits best\n",
               findings.camera, 100 * findings.lens.error, 100 * findings.lens.error_sigma);
  }
}

Diagnosis DiagnoseStereo(const StereoMatches& matches) {
  if (matches.ConfirmsThePair()) return {"the stereo pair", Outcome::kConfirmed};
  return {"the stereo pair", Outcome::kUnconfirmed,
          "few features are found in both images; check cam1's images and calibration"};
}

void PrintConclusion(std::span<const Diagnosis> diagnoses) {
  std::vector<std::string> confirmed;
  for (const Diagnosis& each : diagnoses) {
    if (each.outcome == Outcome::kConfirmed) confirmed.push_back(each.subject);
  }
  if (!confirmed.empty()) fmt::print("Confirmed: {}.\n", fmt::join(confirmed, ", "));
  for (const Diagnosis& each : diagnoses) {
    if (each.outcome == Outcome::kUnconfirmed)
      fmt::print("Not confirmed: {}: {}.\n", each.subject, each.reason);
  }
  if (confirmed.size() == diagnoses.size()) fmt::print("No fault found.\n");
}

int CheckSequence(const Arguments& arguments) {
  const RunInput input = LoadRunInput(RequestFromFlags(arguments));
  for (const std::string& note : input.notes) fmt::print(stderr, "note: {}\n", note);
  PrintTables(input);

  std::deque<CameraTurns> cameras;
  for (int i = 0; i < input.sequence.camera_count; ++i) cameras.emplace_back(input, i);
  StereoCheck stereo(input.calibration.cameras);
  ReadAllImages(input, cameras, stereo);
  std::vector<Diagnosis> diagnoses;
  if (input.sequence.camera_count == 2) {
    fmt::print("Stereo   {:.0f}% of cam0's features are found in cam1\n",
               100 * stereo.as_given().Fraction());
    stereo.ThrowIfSwapped(DescribeInput(input));
    diagnoses.push_back(DiagnoseStereo(stereo.as_given()));
  }
  for (int i = 0; i < input.sequence.camera_count; ++i) {
    const CameraFindings findings =
        ExamineCamera(cameras[i].log, cameras[i].imu, input.calibration.cameras[i], i);
    PrintFindings(findings);
    std::ranges::move(Diagnose(findings, kLagLimit), std::back_inserter(diagnoses));
  }
  if (const auto fault = FirstFault(diagnoses))
    throw InputError("{}: {}", DescribeInput(input), *fault);
  PrintConclusion(diagnoses);
  return kExitDone;
}

}  // namespace

Command CheckCommand() {
  return {"check",
          "Look for faults in a sequence and its calibration.",
          "SEQUENCE [flags] [key.path=value ...]",
          "marvio check my_flight --calibration camchain-imucam.yaml,imu.yaml",
          SequenceFlags({{"threads", "N", "Threads in all. One checks; all decode images."}}),
          CheckSequence};
}

}  // namespace marvio
