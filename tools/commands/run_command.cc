#include <glog/logging.h>

#include <chrono>

#include "marvio/config/input_error.h"
#include "marvio/tools/checks/run_checks.h"
#include "marvio/tools/commands/flags.h"
#include "marvio/tools/output/progress_bar.h"
#include "marvio/tools/output/run_folder.h"
#include "marvio/tools/output/run_summary.h"
#include "marvio/tools/output/run_writer.h"
#include "marvio/tools/process/interruption.h"
#include "marvio/tools/process/usage.h"
#include "marvio/tools/run/map_run.h"

namespace marvio {
namespace {

// One sequence on its way from the dataset, through Odometry, into a run folder.
class RecordedRun {
 public:
  RecordedRun(const RunInput& input, Odometry& odometry, const std::filesystem::path& folder,
              RunSummary& summary)
      : input_(input),
        summary_(summary),
        odometry_(odometry),
        writer_(folder, input),
        progress_(input.sequence.frames.size(), "frames") {
    if (input.config.sequence.check) checks_.emplace(input);
    if (input.config.odometry.map.enabled) {
      map_.emplace(input, folder, odometry, summary.map.emplace());
    }
  }

  void Play() {
    ReplayCallbacks callbacks;
    callbacks.on_frame = [this](const ReplayedFrame& frame) { OnFrame(frame); };
    callbacks.on_unreadable_image = [this](const std::string& fault) { OnUnreadableImage(fault); };
    if (map_) callbacks.before_frame = [this] { map_->KeepUp(); };
    callbacks.should_stop = Interruption::Requested;
    if (input_.config.output.imu_rate) {
      callbacks.on_imu = [this] {
        if (const auto state = odometry_.Propagated()) writer_.AddImuRatePose(*state);
      };
    }
    VLOG(1) << "Replaying " << input_.sequence.frames.size() << " frames";
    Replay(input_, odometry_, callbacks, FLAGS_threads);
    VLOG(1) << fmt::format("Replayed {} frames, with {:.2f} s in the estimator", summary_.frames,
                           summary_.estimator_time);
    if (summary_.frames == 0 && !first_fault_.empty()) {
      throw InputError("no image could be read; the first: {}", first_fault_);
    }
    if (checks_) {
      checks_->Finish();
      for (const std::string& warning : checks_->Warnings()) Warn(warning);
    }
    const std::vector<StatePair> compared = PairByTime(summary_.trajectory, input_.sequence.truth);
    summary_.error = EvaluateTrajectory(compared);
    VLOG(1) << "Writing the last states and the calibration";
    writer_.Finish(odometry_, compared);
    const int wanted = input_.config.odometry.diagnostics.export_marginalization;
    if (wanted >= 0 && !writer_.has_exported_systems()) {
      Warn(fmt::format("marginalization {} formed no prior to export; see priors.csv", wanted));
    }
    if (!map_) return;
    progress_.Clear();
    VLOG(1) << "Finishing the map";
    for (const std::string& warning : map_->Finish()) Warn(warning);
  }

 private:
  void OnFrame(const ReplayedFrame& frame) {
    if (checks_) checks_->Add(frame);
    for (const std::string& warning : frame.result.warnings) Warn(warning);
    writer_.AddFrame(frame);
    if (map_) map_->AddFrame(frame.result);
    summary_.Add(frame, input_);
    progress_.Show(summary_.frames);
  }

  void OnUnreadableImage(const std::string& fault) {
    if (summary_.skipped_images++ > 0) return;
    first_fault_ = fault;
    Warn(fault + "; skipping this and any other unreadable image");
  }

  void Warn(const std::string& warning) {
    progress_.Clear();
    LOG(WARNING) << warning;
  }

  const RunInput& input_;
  RunSummary& summary_;
  Odometry& odometry_;
  RunWriter writer_;
  std::optional<RunChecks> checks_;
  std::optional<MapRun> map_;
  ProgressBar progress_;
  std::string first_fault_;
};

std::pair<RunStatus, std::string> JudgeRun(const RunSummary& summary) {
  if (Interruption::Requested()) {
    return {RunStatus::kInterrupted, "interrupted; the results are partial"};
  }
  if (summary.trajectory.empty()) {
    return {RunStatus::kNeverInitialized,
            "never initialized: that takes a few seconds of textured images, at rest or in "
            "changing motion; see marvio check"};
  }
  if (summary.last_health == Health::kRecovering) {
    return {RunStatus::kDiverged, "diverged, and had not recovered by the end; see marvio check"};
  }
  return {RunStatus::kComplete, ""};
}

std::pair<RunStatus, std::string> PlayAndJudge(const RunInput& input, Odometry& odometry,
                                               const std::filesystem::path& folder,
                                               RunSummary& summary) {
  try {
    RecordedRun(input, odometry, folder, summary).Play();
    return JudgeRun(summary);
  } catch (const std::invalid_argument& error) {
    return {RunStatus::kBadInput, error.what()};
  } catch (const std::exception& error) {
    return {RunStatus::kFailed, error.what()};
  }
}

int RunSequence(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const RunRequest request = RequestFromFlags(arguments);
  VLOG(1) << "Loading " << request.sequence.string();
  RunInput input = LoadRunInput(request);
  if (input.config.sequence.check) RunChecks::NoteWhatIsNotChecked(input);
  VLOG(1) << fmt::format("Loaded {}: {} frames, {} IMU samples, {} poses of ground truth",
                         DescribeInput(input), input.sequence.frames.size(),
                         input.sequence.imu.size(), input.sequence.truth.size());
  for (const std::string& note : input.notes) fmt::print(stderr, "note: {}\n", note);

  Odometry odometry(input.calibration, input.config.odometry);
  const std::string& map_file = input.config.sequence.map;
  if (!map_file.empty()) odometry.LoadMap(map_file);

  const Interruption interruption;
  std::filesystem::path folder = FLAGS_output;
  if (folder.empty()) folder = CreateNewFolder("output/" + input.sequence.name);
  const FolderLock lock = ClaimRunFolder(folder, FLAGS_overwrite, map_file);
  VLOG(1) << "Writing to " << folder.string();
  // If the process is killed or the disk fills up, this first summary stays and says "partial".
  RunSummary summary;
  summary.gaps = FindGaps(input);
  WriteWholeFile(folder / run_file::kSummary, FormatSummaryJson(summary, input));

  std::tie(summary.status, summary.message) = PlayAndJudge(input, odometry, folder, summary);
  summary.wall_time =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  summary.cpu_time = ProcessCpuSeconds();
  summary.peak_memory_mb = PeakMemoryMegabytes();
  if (!summary.message.empty()) fmt::print(stderr, "marvio: {}\n", summary.message);
  WriteWholeFile(folder / run_file::kSummary, FormatSummaryJson(summary, input));
  if (summary.status == RunStatus::kBadInput) return kExitBadInput;
  if (summary.status != RunStatus::kFailed) {
    fmt::print("{}", FormatSummaryText(summary, input, folder));
  }
  return summary.status == RunStatus::kComplete ? kExitDone : kExitFailure;
}

}  // namespace

Command RunCommand() {
  return {"run",
          "Estimate the trajectory of a recorded sequence.",
          "SEQUENCE [flags] [key.path=value ...]",
          "marvio run MH_01_easy --config euroc_mono --output mh01 window.size=15",
          SequenceFlags(
              {{"output", "DIR", "Folder for the results; default: a new one in output/."},
               {"map", "FILE", "An earlier run's map.marvio, to start in its frame and extend it."},
               {"overwrite", "", "Replace an earlier run's results in that folder."},
               {"threads", "N", "Threads in all. One estimates; all decode images."}}),
          RunSequence};
}

}  // namespace marvio
