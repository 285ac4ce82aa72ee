#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <numbers>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/checks/diagnosis.h"
#include "marvio/tools/checks/sequence_checks.h"
#include "marvio/tools/checks/stereo_check.h"
#include "marvio/tools/checks/turn_log.h"
#include "marvio/tools/commands/flags.h"
#include "marvio/tools/output/progress_bar.h"

namespace marvio {
namespace {

std::string DescribeStream(const StreamTiming& stream, std::string_view items) {
  std::string count = fmt::format("{} {}", stream.count, items);
  if (stream.count < 2) return count;
  const std::string gaps = stream.gaps == 0 ? "no gaps"
                                            : fmt::format("{} gaps, the longest {:.3f} s",
                                                          stream.gaps, stream.longest_gap);
  return fmt::format("{} over {:.2f} s at {:.1f} Hz, {}", count,
                     ToSeconds(stream.last - stream.first), stream.rate, gaps);
}

void PrintStream(std::string_view name, const StreamTiming& stream) {
  fmt::print("{:<9}{}\n", name, DescribeStream(stream, "rows"));
}

void PrintTopics(const Recording& recording) {
  for (const TopicListing& topic : recording.ListTopics()) {
    std::vector<Nanoseconds> stamps(std::from_range, topic.stamps);
    std::ranges::sort(stamps);
    stamps.erase(std::ranges::unique(stamps).begin(), stamps.end());
    StreamTiming timing = MeasureStamps(stamps);
    timing.count = std::ssize(topic.stamps);
    fmt::print("Topic    {} ({}{}{}): {}\n", topic.name, topic.type,
               topic.encoding.empty() ? "" : ", ", Printable(topic.encoding),
               stamps.size() == 1 ? fmt::format("{} at one stamp", timing.count)
                                  : DescribeStream(timing, "messages"));
  }
  std::fflush(stdout);  // before any error, which may ask for one of them
}

void PrintTables(const RunInput& input) {
  const Sequence& sequence = input.sequence;
  for (int camera = 0; camera < sequence.camera_count; ++camera) {
    std::vector<Nanoseconds> stamps;
    for (const FrameEntry& frame : sequence.frames) {
      if (frame.shots[camera]) stamps.push_back(frame.stamp);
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
      : imu(input.sequence.imu, input.calibration.time_offset, input.calibration.imu_intrinsics),
        log(imu, input.calibration.cameras[camera]) {}

  ImuRecord imu;
  TurnLog log;
};

StereoMatches ReadAllImages(const RunInput& input, std::deque<CameraTurns>& cameras,
                            StereoCheck& stereo) {
  const std::vector<FrameEntry>& frames = input.sequence.frames;
  const std::unique_ptr<FrameStream> stream = OpenFrames(input, FLAGS_threads);
  ProgressBar progress(frames.size(), "frames");
  std::vector<std::string> faults;
  int readable = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const auto images = std::get<FrameImages>(stream->Next());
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
  return stereo.as_given();
}

// Returns how many of cam0's observations have one of the same track in cam1.
StereoMatches ReadAllFeatures(const RunInput& input, std::deque<CameraTurns>& cameras) {
  const std::unique_ptr<FrameStream> stream = OpenFrames(input, FLAGS_threads);
  StereoMatches stereo;
  for (const FrameEntry& frame : input.sequence.frames) {
    const auto features = std::get<FrameFeatures>(stream->Next());
    std::array<FrameFeatures, kMaxCameras> seen;  // each as if by camera 0, which a log looks at
    for (const FeatureObservation& each : features) {
      stereo.matches += each.camera == 1 && !seen[0].empty() && seen[0].back().track == each.track;
      seen[each.camera].push_back({each.track, 0, each.pixel, each.weight});
    }
    stereo.features += static_cast<int>(seen[0].size());
    for (std::size_t i = 0; i < cameras.size(); ++i) {
      if (frame.shots[i]) cameras[i].log.AddObservations(frame.stamp, seen[i]);
    }
  }
  fmt::print("Tracks   {:.1f} in a frame of cam0, in place of images\n",
             stereo.features / static_cast<double>(input.sequence.frames.size()));
  return stereo;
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

Diagnosis DiagnoseStereo(const StereoMatches& matches, FrameKind kind) {
  fmt::print("Stereo   {:.0f}% of cam0's features are found in cam1\n", 100 * matches.Fraction());
  const std::string subject = "the stereo pair";
  if (kind == FrameKind::kFeatures) {
    return {subject, Outcome::kUnconfirmed,
            matches.ConfirmsThePair()
                ? kStereoCheckNeedsImages
                : "few tracks are in both cameras; a point must have the same number in each"};
  }
  if (matches.ConfirmsThePair()) return {subject, Outcome::kConfirmed};
  return {subject, Outcome::kUnconfirmed,
          "few features are found in both images; check cam1's images and calibration"};
}

void PrintConclusion(std::span<const Diagnosis> diagnoses) {
  std::vector<std::string> confirmed;
  for (const Diagnosis& each : diagnoses) {
    if (each.outcome == Outcome::kConfirmed) confirmed.push_back(each.subject);
  }
  if (!confirmed.empty()) fmt::print("Confirmed: {}.\n", fmt::join(confirmed, ", "));
  for (const Diagnosis& each : diagnoses) {
    if (each.outcome == Outcome::kConfirmed) continue;
    fmt::print("{}: {}: {}.\n",
               each.outcome == Outcome::kMended ? "Found, and mended in a run" : "Not confirmed",
               each.subject, each.reason);
  }
  if (std::ranges::count(diagnoses, Outcome::kUnconfirmed, &Diagnosis::outcome) == 0) {
    fmt::print("No fault found.\n");
  }
}

// A run finds the unknowns from the first camera alone, so the second must fit what that shows.
std::vector<Diagnosis> DiagnoseCameras(const RunInput& input,
                                       const std::deque<CameraTurns>& cameras) {
  Calibration calibration = input.calibration;
  Unknowns unknowns = UnknownsOf(calibration, input.config.odometry.online_calibration);
  std::vector<Diagnosis> diagnoses;
  for (int i = 0; i < std::ssize(cameras); ++i) {
    const ImuRecord imu(input.sequence.imu, calibration.time_offset, calibration.imu_intrinsics);
    const CameraFindings findings = ExamineCamera(cameras[i].log, imu, calibration.cameras[i], i);
    PrintFindings(findings);
    std::ranges::move(Diagnose(findings, kLagLimit, unknowns), std::back_inserter(diagnoses));
    const GyroAgreement& gyro = findings.gyro;
    if (unknowns.clock && gyro.LagExceeds(0)) {
      calibration.time_offset += gyro.lag;
      unknowns.clock = false;
    }
    if (unknowns.rotation && gyro.Fits() && gyro.weakest_sigma < kFoundRotationSigma) {
      TurnCameras(gyro.imu_from_camera, calibration);
      unknowns.rotation = false;
    }
  }
  return diagnoses;
}

int CheckSequence(const Arguments& arguments) {
  const RunInput input = LoadRunInput(RequestFromFlags(arguments), PrintTopics);
  for (const std::string& note : input.notes) fmt::print(stderr, "note: {}\n", note);
  PrintTables(input);

  std::deque<CameraTurns> cameras;
  for (int i = 0; i < input.sequence.camera_count; ++i) cameras.emplace_back(input, i);
  StereoCheck stereo(input.calibration.cameras);
  const FrameKind kind = input.sequence.kind;
  const StereoMatches matches = kind == FrameKind::kImages ? ReadAllImages(input, cameras, stereo)
                                                           : ReadAllFeatures(input, cameras);
  std::vector<Diagnosis> diagnoses;
  if (input.sequence.camera_count == 2) {
    diagnoses.push_back(DiagnoseStereo(matches, kind));
    stereo.ThrowIfSwapped(DescribeInput(input));
  }
  std::ranges::move(DiagnoseCameras(input, cameras), std::back_inserter(diagnoses));
  if (const auto fault = FirstFault(diagnoses)) {
    throw InputError("{}: {}", DescribeInput(input), *fault);
  }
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
