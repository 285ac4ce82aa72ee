#include <numbers>

#include "marvio/config/text.h"
#include "marvio/estimator/map/run_keyframe.h"
#include "marvio/estimator/sliding/delayed_marginalization.h"
#include "marvio/estimator/sliding/sliding_window.h"
#include "marvio/estimator/window/gauge.h"
#include "marvio/factors/geometry/isometry.h"
#include "test/estimator/trial.h"
#include "test/frontend/room.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::HasSubstr;

constexpr double kLapSeconds = 12;

// A small camera that walks round and round a hall, looking at the walls. Each quarter of a lap is
// the one before, turned.
struct Laps {
  explicit Laps(double laps, int cameras = 1) {
    constexpr double kRate = 2 * std::numbers::pi / kLapSeconds;
    simulation.duration = laps * kLapSeconds;
    simulation.frame_rate = 10;
    simulation.max_features = 1;  // they are not used
    simulation.calibration = SimulatedCalibration(cameras);
    for (RigCamera& camera : simulation.calibration.cameras) {
      camera.intrinsics = {CameraModel::kPinhole, 320, 240, 200, 200, 160, 120};
    }
    simulation.custom_motion = [this](const Signal& time) -> RigPose {
      const Signal angle = kRate * time + start_angle;
      const Signal radius = 1 + 0.1 * Sin(4 * angle);
      return {radius * Sin(angle + std::numbers::pi / 2),
              radius * Sin(angle),
              0.15 * Sin(8 * angle),
              angle + 0.15 * Sin(4 * angle + 1),
              0.1 * Sin(4 * angle + 2),
              0.1 * Sin(8 * angle + 3)};
    };
    options.map.enabled = true;
    options.tracker.max_features = 120;
  }

  void Run() {
    odometry.emplace(simulation.calibration, options);
    if (!map_file.empty()) odometry->LoadMap(map_file);
    std::vector<RoomCamera> room;
    room.reserve(simulation.calibration.cameras.size());
    for (const RigCamera& camera : simulation.calibration.cameras) {
      room.emplace_back(camera, identical_walls);
    }
    for (Simulation walk(simulation); const auto frame = walk.NextFrame();) {
      const bool is_dark = dark.Contains(SecondsOf(frame->image_stamp));
      std::vector<cv::Mat> images;
      images.reserve(room.size());
      for (const RoomCamera& camera : room) {
        images.emplace_back(camera.Render(IsometryOf(frame->truth)) * (is_dark ? 0 : 1));
      }
      truth[frame->image_stamp] = frame->truth;
      for (const ImuSample& sample : frame->imu) odometry->AddImu(sample);
      odometry->AddImages(frame->image_stamp, images);
      results.append_range(odometry->TakeResults());
      if (options.map.enabled) odometry->WaitForMap(backlog);
    }
    if (!options.map.enabled) return;
    odometry->WaitForMap();
    updates = odometry->TakeMapUpdates();
  }

  // Each pose beside its truth, in the odometry's frame or in the map's.
  [[nodiscard]] std::vector<StatePair> Poses(bool in_map) const {
    std::vector<StatePair> pairs;
    std::optional<Eigen::Isometry3d> move = Eigen::Isometry3d::Identity();
    auto update = updates.begin();
    for (const FrameResult& result : results) {
      if (in_map && update != updates.end() && update->image_stamp == result.image_stamp) {
        move = update++->map_from_odometry;
      }
      if (!result.estimate || !move) continue;
      pairs.push_back({Transformed(*move, result.estimate->state), truth.at(result.image_stamp)});
    }
    return pairs;
  }

  // Expects each to be true, and returns how many there are.
  [[nodiscard]] int CheckLoops(const Laps& earlier) const {
    int count = 0;
    for (const MapUpdate& update : updates) {
      if (!update.loop) continue;
      const NavState& then = (update.loop->is_from_loaded_map ? earlier : *this)
                                 .truth.at(update.loop->earlier_image_stamp);
      const Eigen::Isometry3d error = RelativePose(then, truth.at(update.image_stamp)).inverse() *
                                      update.loop->earlier_from_now;
      EXPECT_LT(error.translation().norm(), 0.05) << "at " << SecondsOf(update.image_stamp) << " s";
      EXPECT_LT(Eigen::AngleAxisd(error.linear()).angle(), 0.02);
      ++count;
    }
    return count;
  }

  [[nodiscard]] double AteOf(const std::vector<NavState>& states) const {
    std::vector<NavState> true_states;
    true_states.reserve(truth.size());
    for (const auto& [stamp, state] : truth) true_states.push_back(state);
    return EvaluateTrajectory(PairByTime(states, true_states)).value().ate;
  }

  SimulationOptions simulation;
  OdometryOptions options;
  double start_angle = 0;
  bool identical_walls = false;
  TimeSpan dark;
  int backlog = 40;
  std::filesystem::path map_file;

  std::optional<Odometry> odometry;
  std::map<Nanoseconds, NavState> truth;
  std::vector<FrameResult> results;
  std::vector<MapUpdate> updates;
};

double AteOfPairs(std::span<const StatePair> pairs) {
  return EvaluateTrajectory(pairs).value().ate;
}

using MapOfLaps = RigTest;
INSTANTIATE_FOR_MONO_AND_STEREO(MapOfLaps);

TEST_P(MapOfLaps, ClosesTrueLoopsStopsGrowingAndRefinesEveryFrame) {
  Laps laps(4, GetParam());
  laps.Run();
  EXPECT_GE(laps.CheckLoops(laps), 1);
  EXPECT_LE(laps.updates.back().keyframes, laps.updates[laps.updates.size() / 2].keyframes + 2);
  const double odometry = Recorded("odometry", AteOfPairs(laps.Poses(false)));
  const double global = Recorded("global", AteOfPairs(laps.Poses(true)));
  EXPECT_LT(global, odometry);

  MapSnapshot map = laps.odometry->SnapshotOfMap();
  EXPECT_THAT(map.Refine([](int done, int /*total*/) { return done < 2; }), testing::IsEmpty());
  const std::vector<NavState> refined = map.Refine();
  EXPECT_GE(refined.size(), laps.Poses(false).size());
  EXPECT_LT(Recorded("refined", laps.AteOf(refined)), std::min(global, 0.5 * odometry));
}

TEST(WindowFollower, RetiresNoKeyframeTwiceWhenThePriorIsReopened) {
  TrialSetup setup(2, 6);
  setup.options.diagnostics.history = 5;
  WindowFollower follower;
  std::vector<Nanoseconds> left;
  setup.on_result = [&](Odometry& odometry, const FrameResult& result, const NavState&) {
    const SlidingWindow& sliding = odometry.sliding_window();
    if (!result.keyframe || !result.estimate) return;
    Window reopened = sliding.window();
    if (!sliding.history().empty()) Reopen(reopened, sliding.history());
    for (const Window& window : {sliding.window(), reopened}) {
      for (const RunKeyframe& each : follower.Update(window)) left.push_back(each.frame.stamp);
    }
  };
  const Trial trial(setup);
  EXPECT_GT(left.size(), 5);
  EXPECT_EQ(std::ranges::adjacent_find(left, std::greater_equal()), left.end());
}

TEST(MapThreads, ChangeNeitherTheOdometryNorTheMap) {
  Laps without(1.3);
  without.options.map.enabled = false;
  without.Run();
  EXPECT_THROW(without.odometry->TakeMapUpdates(), std::logic_error);
  Laps lagging(1.3);
  lagging.Run();
  Laps in_step(1.3);
  in_step.backlog = 0;
  in_step.Run();
  const auto same = [](const StatePair& a, const StatePair& b) {
    return Identical(a.estimate, b.estimate);
  };
  EXPECT_TRUE(std::ranges::equal(without.Poses(false), lagging.Poses(false), same));
  EXPECT_TRUE(std::ranges::equal(in_step.Poses(true), lagging.Poses(true), same));
  EXPECT_FALSE(std::ranges::equal(without.Poses(false), lagging.Poses(true), same));
  EXPECT_TRUE(std::ranges::equal(in_step.odometry->SnapshotOfMap().Refine(),
                                 lagging.odometry->SnapshotOfMap().Refine(), Identical));
}

TEST(MapOfIdenticalWalls, ClosesOnlyTheTrueLoop) {
  Laps laps(1.5);
  laps.identical_walls = true;
  laps.Run();
  EXPECT_GE(laps.CheckLoops(laps), 1);
  EXPECT_LT(AteOfPairs(laps.Poses(true)), 0.05);

  // With no odometry to say which wall it is, the honest answer is none.
  const ScratchFolder folder;
  Laps later(0.5);
  later.identical_walls = true;
  later.start_angle = 2;
  laps.odometry->SnapshotOfMap().Save(later.map_file = folder / "hall.marvio");
  later.Run();
  EXPECT_EQ(later.CheckLoops(laps), 0);
}

TEST(MapAfterABlackout, JoinsThePiecesAgain) {
  Laps laps(2.5, 2);
  laps.dark = {14, 22};
  laps.Run();
  EXPECT_EQ(std::ranges::count(laps.results, true, &FrameResult::restarted), 1);
  EXPECT_GE(laps.CheckLoops(laps), 2);
  const auto last_error = [&](bool in_map) {
    std::vector<StatePair> pairs = laps.Poses(in_map);
    const StatePair last = pairs.back();
    pairs.resize(100);
    const Eigen::Isometry3d aligned = EvaluateTrajectory(pairs).value().truth_from_estimate;
    return (aligned * last.estimate.position - last.truth.position).norm();
  };
  EXPECT_LT(last_error(true), std::min(0.03, last_error(false)));
  const std::vector<NavState> refined = laps.odometry->SnapshotOfMap().Refine();
  EXPECT_GE(refined.size(), laps.Poses(false).size());
}

TEST(SavedMap, GivesALaterRunItsFrameAndGrowsWithIt) {
  const ScratchFolder folder;
  Laps first(0.6, 2);
  first.Run();
  Laps later(1, 2);
  later.start_angle = -2;  // where the map does not reach
  later.simulation.seed = 2;
  first.odometry->SnapshotOfMap().Save(later.map_file = folder / "hall.marvio");
  later.Run();
  EXPECT_FALSE(later.updates.front().map_from_odometry);
  EXPECT_GE(later.CheckLoops(first), 1);
  const Eigen::Isometry3d truth_from_map =
      EvaluateTrajectory(first.Poses(true)).value().truth_from_estimate;
  const StatePair last = later.Poses(true).back();
  EXPECT_LT((truth_from_map * last.estimate.position - last.truth.position).norm(), 0.05);

  MapSnapshot extended = later.odometry->SnapshotOfMap();
  const NavState refined = extended.Refine().back();
  EXPECT_LT((truth_from_map * refined.position - last.truth.position).norm(), 0.05);
  const MapModel before = first.odometry->SnapshotOfMap().Model();
  const MapModel after = extended.Model();
  EXPECT_GT(after.images.size(), before.images.size());
  EXPECT_EQ(after.points[before.points.size() - 1].position, before.points.back().position);
}

TEST(SavedMap, ThatIsDamagedIsRefusedWithTheCause) {
  const ScratchFolder folder;
  Laps laps(0.4, 2);
  laps.Run();
  laps.odometry->SnapshotOfMap().Save(folder / "map");
  EXPECT_THROW(laps.odometry->LoadMap(folder / "map"), std::logic_error);
  const std::string bytes = ReadTextFile(folder / "map", 16);
  const auto refusal = [&](const std::string& changed) -> std::string {
    try {
      Odometry(laps.simulation.calibration, laps.options).LoadMap(folder.Write("changed", changed));
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_EQ(refusal(bytes), "");
  EXPECT_THAT(refusal("ply\n"), HasSubstr("changed: this is not a map"));
  EXPECT_THAT(refusal(bytes.substr(0, bytes.size() / 2)), HasSubstr("cut short"));
  EXPECT_THAT(refusal(std::string(bytes).replace(11, 1, "\x07")), HasSubstr("in format 7"));
  for (std::size_t at = 15; at < bytes.size(); at += bytes.size() / 50) {
    std::string flipped = bytes;
    flipped[at] ^= 4;
    EXPECT_NE(refusal(flipped), "") << at;
  }
}

}  // namespace
}  // namespace marvio
