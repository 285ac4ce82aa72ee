#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "marvio/config/calibration_file.h"
#include "marvio/config/text.h"
#include "marvio/tools/commands/command.h"
#include "marvio/tools/output/shell_quote.h"
#include "marvio/tools/simulator/sequence_writer.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

class CommandLine : public testing::Test {
 protected:
  int Marvio(const std::vector<std::string>& words) {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = Dispatch(words);
    errors_ = testing::internal::GetCapturedStderr();
    output_ = testing::internal::GetCapturedStdout();
    return status;
  }

  // A flight with images of half the usual size, which is quick to render.
  void Simulate(int cameras, double duration) {
    SimulationOptions options;
    options.duration = duration;
    options.calibration = SimulatedCalibration(cameras);
    for (RigCamera& camera : options.calibration.cameras) {
      CameraIntrinsics& lens = camera.intrinsics;
      for (double* length : {&lens.fx, &lens.fy, &lens.cx, &lens.cy}) *length /= 2;
      lens.width /= 2;
      lens.height /= 2;
    }
    calibration_ = options.calibration;
    WriteSimulatedSequence(options, FrameFormat::kPgm, folder_ / "flight");
  }

  int RunInto(const std::string& name, std::vector<std::string> words = {}) {
    words.insert(words.begin(), {"run", folder_ / "flight", "--output", folder_ / name});
    return Marvio(words);
  }

  [[nodiscard]] std::string Text(const std::string& name) const {
    return ReadTextFile(folder_ / name, 16);
  }
  [[nodiscard]] std::vector<std::string> Lines(const std::string& name) const {
    std::vector<std::string> lines = Split(Text(name), '\n');
    std::erase(lines, "");
    return lines;
  }
  [[nodiscard]] nlohmann::json Summary(const std::string& name) const {
    return nlohmann::json::parse(Text(name + "/summary.json"));
  }
  [[nodiscard]] std::filesystem::path ImageFile(int frame) const {
    const std::string row = Lines("flight/mav0/cam0/data.csv")[frame + 1];
    return folder_ / ("flight/mav0/cam0/data/" + Split(row, ',')[1]);
  }
  std::string WriteCalibration() {
    return folder_.Write("rig.yaml", FormatCalibration(calibration_));
  }

  ScratchFolder folder_;
  Calibration calibration_;
  std::string output_;
  std::string errors_;
};

TEST_F(CommandLine, ExplainsItself) {
  EXPECT_EQ(Marvio({"--version"}), 0);
  EXPECT_THAT(output_, testing::MatchesRegex("marvio [0-9.]+\n"));
  EXPECT_EQ(Marvio({"check", "--help"}), 0);
  EXPECT_THAT(output_, AllOf(HasSubstr("--calibration"), HasSubstr("Example:\n  marvio check")));
  EXPECT_EQ(Marvio({"config", "imu.gravity=3.7"}), 0);
  EXPECT_THAT(output_, HasSubstr("gravity: 3.7  # a number from 1 to 30 m/s^2"));
}

TEST_F(CommandLine, AMistakeGetsOneLineAndStatusTwo) {
  using Words = std::vector<std::string>;
  for (const auto& [words, cause] : {
           std::pair(Words{"rnu"}, "nearest is 'run'"),
           {{"run"}, "name a SEQUENCE"},
           {{"run", "a", "b"}, "one SEQUENCE"},
           {{"run", "a", "--ouptut=x"}, "nearest is '--output'"},
           {{"run", "a", "--output"}, "needs a value"},
           {{"run", "a", "--threads", "-1"}, "not a valid value of --threads"},
           {{"run", "a", "--start", "soon"}, "sequence.start must be a number"},
           {{"run", "a", "window.sise=5"}, "nearest is 'window.size'"},
           {{"run", "a", "--config", "absent.yaml"}, "no such config"},
       }) {
    EXPECT_EQ(Marvio(words), 2);
    EXPECT_THAT(errors_, AllOf(testing::MatchesRegex("marvio: [^\n]+\n"), HasSubstr(cause)));
  }
}

TEST(ShellQuote, KeepsAWordWhole) {
  EXPECT_EQ(ShellQuote("out/a-1.tum"), "out/a-1.tum");
  EXPECT_EQ(ShellQuote("Ann's $HOME"), R"('Ann'\''s $HOME')");
  EXPECT_EQ(ShellQuote(""), "''");
}

TEST_F(CommandLine, RunWritesAFolderThatStandsAloneAndReproduces) {
  Simulate(2, 2.5);
  ASSERT_EQ(RunInto("a", {"--calibration", WriteCalibration(), "--start", "0.2", "window.size=5",
                          "output.covariance=1", "output.imu_rate=1", "output.landmarks=1",
                          "diagnostics.spectrum=1"}),
            0)
      << errors_;
  EXPECT_THAT(output_, EndsWith("/a/trajectory.tum' --align\n"));
  const nlohmann::json summary = Summary("a");
  EXPECT_EQ(summary["status"], "complete");
  EXPECT_LT(summary["error"]["ate_m"], 0.05);
  const std::size_t poses = summary["counts"]["poses"];
  EXPECT_GT(poses, 20);
  // Each estimate has two columns. The time offset and six coordinates have one among the first 40.
  const int frame_columns =
      40 + 2 * static_cast<int>(summary["calibration"]["estimates"].size()) - 7;
  for (const auto& [name, rows, columns] :
       {std::tuple<std::string, std::size_t, int>("trajectory.tum", poses, 8),
        {"smoothed.tum", poses, 8},
        {"groundtruth.tum", poses, 8},
        {"states.csv", poses + 1, 17},
        {"covariance.csv", poses + 1, 121},
        {"frames.csv", summary["counts"]["frames"].get<int>() + 1, frame_columns},
        {"priors.csv", summary["counts"]["marginalizations"].get<int>() + 1, 24}}) {
    EXPECT_EQ(Lines("a/" + name).size(), rows) << name;
    for (const std::string& line : Lines("a/" + name)) {
      ASSERT_EQ(Split(line, name.ends_with("csv") ? ',' : ' ').size(), columns) << line;
    }
  }
  EXPECT_NEAR(Lines("a/imu_rate.tum").size(), 10 * poses, 12);
  EXPECT_EQ(Lines("a/landmarks.ply")[2],
            fmt::format("element vertex {}", Lines("a/landmarks.ply").size() - 7));
  const Calibration refined = LoadCalibration({folder_ / "a/calibration.yaml"}).ToCalibration();
  EXPECT_TRUE(
      refined.cameras[1].imu_from_camera.isApprox(calibration_.cameras[1].imu_from_camera, 0.02));
  EXPECT_THAT(Text("a/calibration.yaml"), AllOf(HasSubstr("T_cn_cnm1"), HasSubstr("rostopic")));
  EXPECT_THAT(Text("a/calibration_imu.yaml"), HasSubstr("update_rate: 200.0"));

  std::filesystem::remove(folder_ / "rig.yaml");
  ASSERT_EQ(RunInto("b", {"--config", folder_ / "a/config.yaml", "--threads", "3"}), 0);
  for (const std::string name : {"trajectory.tum", "smoothed.tum", "priors.csv", "config.yaml"}) {
    EXPECT_TRUE(Text("b/" + name) == Text("a/" + name)) << name;
  }
  ASSERT_EQ(
      RunInto("c", {"--config", folder_ / "a/config.yaml", "--duration=1.5", "output.tracks=1"}),
      0);
  EXPECT_LT(Lines("c/trajectory.tum").size(), poses);
  EXPECT_TRUE(Text("a/trajectory.tum").starts_with(Text("c/trajectory.tum")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder_ / "c/tracks"), {}), 30);

  const std::vector<std::string> priors = Lines("a/priors.csv");
  const auto row =
      std::find_if(priors.rbegin(), priors.rend(), testing::Matches(HasSubstr("margin_old")));
  ASSERT_NE(row, priors.rend());
  const std::string number = Split(*row, ',')[0];
  ASSERT_EQ(RunInto("d", {"--config", folder_ / "a/config.yaml",
                          "diagnostics.export_marginalization=" + number}),
            0);
  const int size = std::stoi(Split(*row, ',')[5]);
  const std::vector<std::string> matrix =
      Lines("d/marginalization/" + number + "_after_hessian.mtx");
  EXPECT_EQ(matrix[0], "%%MatrixMarket matrix array real symmetric");
  EXPECT_EQ(matrix.at(size + 1), fmt::format("{0} {0}", size));
  EXPECT_EQ(matrix.size(), 2 + size + size * (size + 1) / 2);
}

TEST_F(CommandLine, RunRepairsRowsSkipsImagesAndOverwritesOnlyWhenTold) {
  Simulate(2, 2);
  std::filesystem::create_directory(folder_ / "a");
  ASSERT_EQ(RunInto("a"), 0) << errors_;
  const std::string clean = Text("a/trajectory.tum");
  EXPECT_EQ(RunInto("a", {"cameras=mono"}), 2);
  EXPECT_THAT(errors_, HasSubstr("--overwrite"));
  EXPECT_EQ(RunInto("a", {"--overwrite", "--start=100"}), 2);
  EXPECT_TRUE(Text("a/trajectory.tum") == clean);

  std::vector<std::string> rows = Lines("flight/mav0/imu0/data.csv");
  std::swap(rows[50], rows[51]);
  rows.insert(rows.begin() + 90, rows[90]);
  folder_.Write("flight/mav0/imu0/data.csv", Replaced(Join(rows, "\r\n"), ",", "; "));
  folder_.Write("a/tracks/notes.txt", "mine");
  const auto old_image = folder_.Write("a/tracks/1.png", "");
  ASSERT_EQ(RunInto("a", {"--overwrite"}), 0);
  EXPECT_TRUE(Text("a/trajectory.tum") == clean);
  EXPECT_EQ(Text("a/tracks/notes.txt"), "mine");
  EXPECT_FALSE(std::filesystem::exists(old_image));
  EXPECT_EQ(Summary("a")["counts"]["swapped_rows"], 1);
  EXPECT_EQ(Summary("a")["counts"]["duplicate_rows"], 1);

  std::filesystem::remove(ImageFile(30));
  std::filesystem::resize_file(ImageFile(33), 5000);
  ASSERT_EQ(RunInto("b"), 0);
  EXPECT_EQ(Summary("b")["counts"]["skipped_images"], 2);
  EXPECT_EQ(Lines("b/trajectory.tum").size(), Lines("a/trajectory.tum").size());

  EXPECT_EQ(RunInto("c", {"--duration=0.1"}), 1);
  EXPECT_EQ(Summary("c")["status"], "never_initialized");
}

TEST_F(CommandLine, RunNeverOverwritesTheUsersOwnInputs) {
  Simulate(1, 0.2);
  for (const std::string name : {"config.yaml", "calibration.yaml", "groundtruth.tum"}) {
    const auto file = folder_.Write("mine/" + name, "# mine");
    EXPECT_EQ(RunInto("mine", {"--overwrite"}), 2);
    EXPECT_THAT(errors_, HasSubstr(name + " that no run wrote"));
    EXPECT_EQ(Text("mine/" + name), "# mine");
    std::filesystem::remove(file);
  }
}

TEST_F(CommandLine, CtrlCAndAFullDiskLeaveWholeLinesAndSayPartial) {
  Simulate(2, 2);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{30000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const int status = RunInto("full", {"output.covariance=true"});
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(status, 1);
  EXPECT_THAT(errors_, HasSubstr("covariance.csv"));

  // The run waits at this image until the signal has come.
  std::filesystem::remove(ImageFile(30));
  mkfifo(ImageFile(30).c_str(), 0600);
  std::jthread user([pipe = ImageFile(30)] {
    const std::ofstream reached(pipe);
    std::raise(SIGINT);
  });
  EXPECT_EQ(RunInto("stopped", {"output.covariance=true", "--threads=1"}), 1);
  EXPECT_EQ(Summary("stopped")["counts"]["frames"], 31);
  for (const std::string run : {"full", "stopped"}) {
    EXPECT_EQ(Summary(run)["partial"], true);
    for (const char* name : {"/trajectory.tum", "/states.csv", "/frames.csv", "/covariance.csv"}) {
      EXPECT_THAT(Text(run + name), EndsWith("\n")) << run << name;
    }
  }
}

TEST_F(CommandLine, RunAndCheckFindAnInvertedExtrinsic) {
  Simulate(1, 6);
  EXPECT_EQ(Marvio({"check", folder_ / "flight"}), 0);
  EXPECT_THAT(output_, AllOf(HasSubstr("20.0 Hz, no gaps"), HasSubstr("No fault found.")));
  Eigen::Isometry3d& imu_from_camera = calibration_.cameras[0].imu_from_camera;
  imu_from_camera = imu_from_camera.inverse();
  EXPECT_EQ(Marvio({"check", folder_ / "flight", "--calibration", WriteCalibration()}), 2);
  EXPECT_THAT(errors_, HasSubstr("its inverse fits"));
  EXPECT_EQ(RunInto("a", {"--calibration", WriteCalibration()}), 2);
  EXPECT_THAT(errors_, HasSubstr("its inverse fits"));
  EXPECT_EQ(Summary("a")["status"], "bad_input");
}

TEST_F(CommandLine, RunAndCheckFindAWrongSecondCamera) {
  Simulate(2, 4);
  calibration_.cameras[1].imu_from_camera.rotate(Eigen::AngleAxisd(0.7, Eigen::Vector3d::UnitX()));
  EXPECT_EQ(Marvio({"check", folder_ / "flight", "--calibration", WriteCalibration()}), 2);
  EXPECT_THAT(errors_, HasSubstr("cam1's extrinsic rotation"));
  EXPECT_EQ(RunInto("a", {"--calibration", WriteCalibration()}), 2);
  EXPECT_THAT(errors_, HasSubstr("cam1's extrinsic rotation"));
}

TEST_F(CommandLine, RunAndCheckFindSwappedCameras) {
  Simulate(2, 0.5);
  std::swap(calibration_.cameras[0], calibration_.cameras[1]);
  EXPECT_EQ(Marvio({"check", folder_ / "flight", "--calibration", WriteCalibration()}), 2);
  EXPECT_THAT(errors_, HasSubstr("cameras seem swapped"));
  EXPECT_EQ(RunInto("a", {"--calibration", WriteCalibration()}), 2);
  EXPECT_THAT(errors_, HasSubstr("cameras seem swapped"));
  EXPECT_EQ(Text("a/trajectory.tum"), "");
}

}  // namespace
}  // namespace marvio
