#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/commands/flags.h"
#include "marvio/tools/run/replay.h"
#include "marvio/tools/verify/batch.h"
#include "marvio/tools/verify/campaign.h"
#include "marvio/tools/verify/nees.h"
#include "marvio/tools/verify/relative_nees.h"
#include "marvio/tools/verify/reopen.h"

DEFINE_uint32(runs, 50, "");
DEFINE_validator(runs, [](const char*, std::uint32_t runs) { return runs > 0 && runs <= 100'000; });
DEFINE_uint32(seed, 1, "");
DEFINE_string(motion, "flight", "");
DEFINE_bool(legged, false, "");
DEFINE_bool(gnss, false, "");
DEFINE_bool(wheels, false, "");
DEFINE_string(sizes, "5,10,20", "");
DEFINE_string(at, "", "");

namespace marvio {
namespace {

constexpr double kBatchDuration = 20;  // s
constexpr double kNeesDuration = 120;  // s
constexpr double kReopenInterval = 5;  // s

template <class Number>
std::vector<Number> ParseRisingList(const char* flag, const std::string& text) {
  std::vector<Number> numbers;
  for (const std::string& word : Split(text, ',')) {
    const std::optional<Number> number = ParseNumber<Number>(word);
    if (!number || !(*number > (numbers.empty() ? 0 : numbers.back()))) {
      throw InputError("--{} takes rising positive numbers, not {}", flag, Quoted(text));
    }
    numbers.push_back(*number);
  }
  if (numbers.empty()) throw InputError("--{} needs at least one number", flag);
  return numbers;
}

std::vector<double> ReopenTimes(double duration) {
  if (!FLAGS_at.empty()) return ParseRisingList<double>("at", FLAGS_at);
  std::vector<double> times;
  for (int i = 1; i * kReopenInterval < duration; ++i) times.push_back(i * kReopenInterval);
  return times;
}

MotionKind MotionFromFlag() {
  const std::vector<std::string> names(kMotionNames.begin(), kMotionNames.end());
  const auto name = std::ranges::find(names, FLAGS_motion);
  if (name == names.end()) throw InputError("--motion is one of {}", Join(names, ", "));
  return static_cast<MotionKind>(name - names.begin());
}

bool IsGiven(const char* flag) { return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default; }

// A flag that would be passed over in silence is a mistake.
void RefuseFlags(std::initializer_list<const char*> flags, const char* reason) {
  for (const char* flag : flags) {
    if (IsGiven(flag)) throw InputError("--{} {}", flag, reason);
  }
}

Config SimulatorConfig(std::vector<std::string> overrides) {
  RefuseFlags({"calibration", "start", "topics", "groundtruth"}, "needs a SEQUENCE");
  if (!FLAGS_duration.empty()) overrides.push_back("sequence.duration=" + FLAGS_duration);
  return LoadConfigWithOverrides(FLAGS_config, overrides);
}

Finding RunCampaign(const Arguments& arguments) {
  if (!arguments.operands.empty()) {
    throw InputError("campaign simulates its runs, and takes no SEQUENCE");
  }
  RefuseFlags({"motion", "calibration", "start"}, "is not for campaign, which draws its own runs");
  const Config config = SimulatorConfig(arguments.assignments);
  if (config.cameras != CameraUse::kAuto) {
    throw InputError("campaign draws its own rigs; set cameras=auto");
  }
  CampaignOptions campaign{.seed = FLAGS_seed, .threads = FLAGS_threads};
  if (IsGiven("runs")) campaign.runs = static_cast<int>(FLAGS_runs);
  if (config.sequence.duration > 0) campaign.duration = config.sequence.duration;
  return VerifyCampaign(config.odometry, campaign);
}

void AddSimulatedAiding(SimulationOptions& simulation) {
  if (FLAGS_gnss) simulation.gnss = {.rate = 1, .outliers = 0.05, .outage = {40, 60}};
  if (FLAGS_wheels) simulation.wheels = {.rate = 50, .slip = {20, 22}};
  if ((FLAGS_gnss || FLAGS_wheels) && !IsGiven("motion")) simulation.motion = MotionKind::kCar;
  const bool rolls =
      simulation.motion == MotionKind::kCar || simulation.motion == MotionKind::kGroundRobot;
  if (FLAGS_wheels && !rolls) throw InputError("--wheels needs --motion car or ground_robot");
}

Finding VerifySimulated(const std::string& check, const std::vector<std::string>& overrides) {
  const Config config = SimulatorConfig(overrides);
  const OdometryOptions& options = config.odometry;
  SimulationOptions simulation;
  simulation.seed = FLAGS_seed;
  simulation.motion = MotionFromFlag();
  AddSimulatedAiding(simulation);
  simulation.calibration = SimulatedCalibration(config.cameras == CameraUse::kStereo ? 2 : 1);
  simulation.duration = check == "nees" ? kNeesDuration : kBatchDuration;
  if (config.sequence.duration > 0) simulation.duration = config.sequence.duration;

  if (check == "nees") {
    return VerifyNees(simulation, options,
                      {static_cast<int>(FLAGS_runs), FLAGS_threads, FLAGS_legged});
  }
  const Scenario scenario = SimulatedScenario(FLAGS_motion, simulation, options);
  if (check == "batch") {
    return VerifyBatch(scenario, options, ParseRisingList<int>("sizes", FLAGS_sizes));
  }
  if (IsGiven("at") || IsGiven("motion") || IsGiven("duration")) {
    return VerifyReopen(std::array{ReopenCase{scenario, ReopenTimes(scenario.duration)}}, options);
  }
  return VerifyReopen(SimulatedReopenCases(simulation, options), options);
}

Scenario RecordedScenario(const RunInput& input) {
  const Nanoseconds start = input.sequence.frames.front().stamp;
  const auto play = [&input, start](Odometry& odometry, const Scenario::OnResult& on_result) {
    ReplayCallbacks callbacks;
    callbacks.on_frame = [&](const ReplayedFrame& frame) {
      on_result(frame.result, ToSeconds(frame.result.image_stamp - start));
    };
    callbacks.on_unreadable_image = [](const std::string& fault) { throw InputError("{}", fault); };
    Replay(input, odometry, callbacks, FLAGS_threads);
  };
  return {input.sequence.name, input.calibration,
          ToSeconds(input.sequence.frames.back().stamp - start), play};
}

Finding VerifyRecorded(const std::string& check, const Arguments& arguments) {
  RefuseFlags({"runs", "seed", "motion", "legged", "gnss", "wheels"},
              "is for the simulator, not for a SEQUENCE");
  RunRequest request = RequestFromFlags(arguments);
  if (check == "batch") {
    request.overrides.insert(request.overrides.begin(),
                             fmt::format("sequence.duration={}", kBatchDuration));
  }
  const RunInput input = LoadRunInput(request);
  for (const std::string& note : input.notes) fmt::print(stderr, "note: {}\n", note);
  const OdometryOptions& options = input.config.odometry;
  const Scenario scenario = RecordedScenario(input);

  if (check == "batch") {
    return VerifyBatch(scenario, options, ParseRisingList<int>("sizes", FLAGS_sizes));
  }
  if (check == "reopen") {
    return VerifyReopen(std::array{ReopenCase{scenario, ReopenTimes(scenario.duration)}}, options);
  }
  if (input.sequence.truth.empty()) {
    throw InputError("{}: has no ground truth, which nees needs", input.sequence.path.string());
  }
  return VerifyRelativeNees(scenario, input.sequence.truth, options);
}

Finding RunVerification(const std::string& check, const Arguments& arguments) {
  if (check == "campaign") return RunCampaign(arguments);
  return arguments.operands.empty() ? VerifySimulated(check, arguments.assignments)
                                    : VerifyRecorded(check, arguments);
}

int Verify(const Arguments& arguments) {
  const std::string check = arguments.operands.empty() ? "" : arguments.operands.front();
  if (check != "batch" && check != "reopen" && check != "nees" && check != "campaign") {
    throw InputError("name a check first: batch, reopen, nees or campaign");
  }
  if (check != "batch") RefuseFlags({"sizes"}, "is for batch");
  if (check != "reopen") RefuseFlags({"at"}, "is for reopen");
  if (check != "nees") RefuseFlags({"legged", "gnss", "wheels"}, "is for nees");
  if (check != "nees" && check != "campaign") RefuseFlags({"runs"}, "is for nees and campaign");
  const Arguments rest{{arguments.operands.begin() + 1, arguments.operands.end()},
                       arguments.assignments};
  const Finding finding = RunVerification(check, rest);
  fmt::print("{}\n{}: {}.\n", finding.table, finding.passed ? "PASS" : "FAIL", finding.verdict);
  return finding.passed ? kExitDone : kExitFailure;
}

}  // namespace

Command VerifyCommand() {
  return {
      "verify",
      "Check the prior against a batch solution, raw measurements or the truth.",
      "batch|reopen|nees|campaign [SEQUENCE] [flags] [key.path=value ...]\n\n"
      "  batch     compares the window with all measurements solved at once, after 20 s\n"
      "  reopen    drops the prior, solves the raw measurements, and measures the jumps\n"
      "  nees      compares errors with the covariance, in simulated runs of 120 s\n"
      "  campaign  counts restarts and false confidence, with random rigs and faults\n\n"
      "Without a SEQUENCE the first three use the simulator: in mono, or with cameras=stereo.",
      "marvio verify nees --runs 10 --duration 30 prior.linearization=prior_only",
      SequenceFlags({{"sizes", "N[,N]", "batch: window sizes; default: 5,10,20."},
                     {"at", "S[,S]", "reopen: times; default: every 5 s, or four hard cases."},
                     {"runs", "N", "Simulated runs; default: 50 for nees, 500 for campaign."},
                     {"legged", "", "nees: add a foot's contact as a user factor."},
                     {"gnss", "", "nees: add position fixes, and judge the poses in their frame."},
                     {"wheels", "", "nees: add wheel speeds. Both make the motion a car's."},
                     {"seed", "N", "Of the first simulated run; default: 1."},
                     {"motion", "NAME", "As in marvio simulate; default: flight."},
                     {"threads", "N", "Default: all cores. It changes no error."}}),
      Verify};
}

}  // namespace marvio
