#include "marvio/factors/vision/bearing_factor.h"

#include "marvio/factors/geometry/isometry.h"
#include "marvio/factors/geometry/rotation.h"
#include "test/factors/numeric.h"

namespace marvio {
namespace {

TEST(BearingFactor, VanishesAtTheTruthAndHasExactJacobians) {
  Draws draws(1);
  for (const double inverse_distance : {0.5, 0.05, 0.0}) {
    const NavState host = draws.State();
    const NavState other = Perturbed(host, draws.Vector(kStateSize, 0.2));
    const HostRay ray{draws.Vector3(0.1), draws.Vector3(1).normalized()};
    Bearing bearing{draws.Vector3(0.1)};
    const Eigen::Vector3d point =
        IsometryOf(host) * (ray.eye + ray.direction / std::max(inverse_distance, 1e-12));
    const Eigen::Vector3d seen = (IsometryOf(other).inverse() * point - bearing.eye).normalized();
    bearing.whitener = 400 * TurnToZ(seen).toRotationMatrix().topRows<2>();
    const BearingFactor factor(ray, bearing);
    EXPECT_LT(
        ResidualOf(factor, {PoseBlockOf(host), PoseBlockOf(other), {inverse_distance}}).norm(),
        1e-6);
    const NavState off = Perturbed(other, draws.Vector(kStateSize, 0.1));
    ExpectExactJacobians(factor, {PoseBlockOf(host), PoseBlockOf(off), {inverse_distance + 0.1}});
  }
}

}  // namespace
}  // namespace marvio
