#include "marvio/tools/verify/nees_tally.h"

#include <gmock/gmock.h>

namespace marvio {
namespace {

// The 0.5% and 99.5% points of chi-square with 3, 30, 150 and 300000 degrees of freedom.
TEST(NeesBounds, AreTheChiSquareQuantilesOverTheRuns) {
  for (const auto& [runs, least, most] : {std::tuple{1, 0.07172, 12.8382},
                                          {10, 13.7867, 53.6720},
                                          {50, 109.1422, 198.3602},
                                          {100'000, 298008.53, 301998.98}}) {
    EXPECT_NEAR(NeesBoundsFor(runs).least, least / runs, 1e-4) << runs;
    EXPECT_NEAR(NeesBoundsFor(runs).most, most / runs, 1e-4) << runs;
  }
}

TEST(NeesBounds, LieWithinTwoToFourAtTheDefaultNumberOfRuns) {
  EXPECT_GE(NeesBoundsFor(50).least, 2);
  EXPECT_LE(NeesBoundsFor(50).most, 4);
}

TEST(NeesTally, PassesAMeanThatFewRunsCanGiveByChanceAndManyCannot) {
  for (const double error : {0.8, 1.2}) {
    NeesTally tally;
    tally.Add(Eigen::Vector<double, 6>::Constant(error), Eigen::Matrix<double, 6, 6>::Identity());
    EXPECT_TRUE(tally.Judge("", NeesBoundsFor(5)).passed) << error;
    EXPECT_FALSE(tally.Judge("", NeesBoundsFor(50)).passed) << error;
  }
}

}  // namespace
}  // namespace marvio
