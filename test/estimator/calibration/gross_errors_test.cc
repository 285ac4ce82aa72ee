#include "marvio/estimator/calibration/gross_errors.h"

#include <gtest/gtest.h>

namespace marvio {
namespace {

// The posterior of held errors that the data alone put at `errors`, each give or take `sigma`.
void Accuse(GrossErrors& test, const Eigen::Array3d& errors, double sigma, int keyframes,
            double persistence = 0) {
  const double share = 1 / (1 + sigma * sigma);
  for (int i = 0; i < keyframes; ++i) {
    test.Update(share * errors, Eigen::Array3d::Constant(1 - share), persistence);
  }
}

TEST(GrossErrors, LetsGoOfTheLikeliestOnceItHasLasted) {
  GrossErrors test(3);
  Accuse(test, {30, 0, -40}, 5, 2);
  EXPECT_TRUE(test.is_deciding());
  EXPECT_EQ(test.held(), Eigen::Vector3d(1, 1, 1));
  Accuse(test, {30, 0, -40}, 5, 1);
  EXPECT_EQ(test.held(), Eigen::Vector3d(1, 1, 0));
}

TEST(GrossErrors, HoldsWhatIsSmallUnsureOrPassing) {
  GrossErrors test(3);
  Accuse(test, {6, 0, 0}, 0.1, 9);
  Accuse(test, {20, 0, 0}, 10, 9);
  for (int i = 0; i < 3; ++i) {
    Accuse(test, {40, 0, 0}, 5, 2);
    Accuse(test, {0, 0, 0}, 5, 1);
  }
  EXPECT_EQ(test.held(), Eigen::Vector3d(1, 1, 1));
  EXPECT_FALSE(test.is_deciding());
}

TEST(GrossErrors, AsksMoreOfFeaturesWhoseErrorsLast) {
  GrossErrors test(3);
  Accuse(test, {30, 0, 0}, 5, 9, 0.5);
  EXPECT_EQ(test.held()[0], 1);
  Accuse(test, {30, 0, 0}, 3, 3, 0.5);
  EXPECT_EQ(test.held()[0], 0);
}

TEST(GrossErrors, HoldsAgainWhatTurnsOutSmall) {
  GrossErrors test(3);
  Accuse(test, {40, 0, 0}, 5, 3);
  EXPECT_FALSE(test.Update(Eigen::Array3d(35, 0, 0), Eigen::Array3d(25, 1, 1), 0));
  EXPECT_TRUE(test.Update(Eigen::Array3d(5, 0, 0), Eigen::Array3d(25, 1, 1), 0));
  EXPECT_EQ(test.held()[0], 1);
}

}  // namespace
}  // namespace marvio
