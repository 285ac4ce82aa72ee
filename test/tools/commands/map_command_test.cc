#include <nlohmann/json.hpp>

#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using testing::HasSubstr;

using MapCommand = UserShell;

TEST_F(MapCommand, WritesItsFilesAndExtendsTheMapInPlace) {
  ASSERT_EQ(SimulateShort("flight", "duration=8"), 0);
  ASSERT_EQ(Shell("marvio run flight --output plain"), 0);
  ASSERT_EQ(Shell("marvio run flight --config euroc_slam --output slam output.colmap=true"), 0);
  EXPECT_THAT(output(), HasSubstr(" m refined"));
  EXPECT_EQ(Read("slam/trajectory.tum"), Read("plain/trajectory.tum"));
  EXPECT_EQ(std::ranges::count(Read("slam/global.tum"), '\n'),
            std::ranges::count(Read("slam/trajectory.tum"), '\n'));
  EXPECT_FALSE(exists(Path("slam/pose_graph.g2o")));
  EXPECT_THAT(Read("slam/colmap/cameras.txt"), HasSubstr("1 FULL_OPENCV 752 480"));

  const std::string map = Read("slam/map.marvio");
  EXPECT_EQ(Shell("marvio run flight --map slam/loops.csv --output slam --overwrite"), 2);
  EXPECT_THAT(errors(), HasSubstr("loops.csv: this is not a map"));
  EXPECT_EQ(Read("slam/map.marvio"), map);

  ASSERT_EQ(Shell("marvio run flight --start 3 --map slam/map.marvio --output slam --overwrite"),
            0);
  EXPECT_FALSE(exists(Path("slam/colmap")));
  EXPECT_THAT(Read("slam/loops.csv"), testing::ContainsRegex("\n[0-9]+,[0-9]+,1,"));
  EXPECT_GE(Read("slam/map.marvio").size(), map.size());
  const auto summary = nlohmann::json::parse(Read("slam/summary.json"));
  EXPECT_LT(summary.at("map").at("global_ate_m").get<double>(), 0.03);

  ASSERT_EQ(SimulateShort("elsewhere", "seed=2"), 0);
  ASSERT_EQ(Shell("marvio run elsewhere --map slam/map.marvio --output lost"), 0);
  EXPECT_THAT(errors(), HasSubstr("no place of the map was recognized"));
  EXPECT_EQ(Read("lost/global.tum"), "");
  EXPECT_EQ(Read("lost/map.marvio"), Read("slam/map.marvio"));
}

TEST_F(MapCommand, ColmapReadsTheModelAndAgreesWithItsGeometry) {
  if (!HasProgram("colmap")) GTEST_SKIP() << "colmap is not on the PATH";
  for (const std::string model : {"pinhole", "equidistant", "double_sphere"}) {
    ASSERT_EQ(SimulateShort(model, "duration=5 model=" + model), 0);
    ASSERT_EQ(Shell("marvio run " + model + " --output run --overwrite output.colmap=true"), 0);
    // The filter projects each point anew, and drops those that miss.
    ASSERT_EQ(Shell("mkdir -p kept && colmap point_filtering --input_path run/colmap --output_path "
                    "kept --max_reproj_error 0.5 --min_tri_angle 0 && colmap model_analyzer --path "
                    "kept 2>&1"),
              0)
        << errors();
    EXPECT_THAT(output(), testing::ContainsRegex("Points: [0-9]{3}")) << model;
  }
}

}  // namespace
}  // namespace marvio
