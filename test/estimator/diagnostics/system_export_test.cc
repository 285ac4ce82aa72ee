#include "marvio/estimator/diagnostics/system_export.h"

#include <gmock/gmock.h>

#include "marvio/marginalization/spectrum.h"
#include "test/estimator/audit_trail.h"

namespace marvio {
namespace {

Eigen::MatrixXd HessianOf(const ExportedSystem& system) {
  return Eigen::MatrixXd::Map(system.hessian.data(), system.rows, system.rows);
}

Eigen::VectorXd GradientOf(const ExportedSystem& system) {
  return Eigen::VectorXd::Map(system.gradient.data(), system.rows);
}

std::vector<int> ColumnsThat(bool leave, const ExportedSystem& system) {
  std::vector<int> columns;
  for (const ExportedBlock& block : system.blocks) {
    for (int i = 0; block.leaves == leave && i < block.size; ++i) {
      columns.push_back(block.column + i);
    }
  }
  return columns;
}

void ExpectSchurComplement(const ExportedSystem& before, const ExportedSystem& after) {
  const std::vector<int> m = ColumnsThat(true, before);
  const std::vector<int> r = ColumnsThat(false, before);
  ASSERT_EQ(r.size(), after.rows);
  const Eigen::MatrixXd h = HessianOf(before);
  const Eigen::VectorXd g = GradientOf(before);
  const Eigen::MatrixXd root = ScaledSpectrum(h(m, m)).InverseRoot();
  const Eigen::MatrixXd gain = h(r, m) * root * root.transpose();
  EXPECT_TRUE(HessianOf(after).isApprox(h(r, r) - gain * h(m, r), 1e-9));
  EXPECT_TRUE(GradientOf(after).isApprox(g(r) - gain * g(m), 1e-6));
}

// The marginalization of a run that removed the most blocks.
PriorRecord LargestRecord(const AuditTrail& trail) {
  return std::ranges::max(trail.records, {},
                          [](const PriorRecord& record) { return record.removed.size(); });
}

TEST(SystemExport, HoldsAllThatLeavesAndGivesThePriorByOneSchurComplement) {
  for (const char* choice : {"prior.form=schur", "prior.form=square_root",
                             "prior.landmarks=marginalize", "prior.linearization=prior_only"}) {
    SCOPED_TRACE(choice);
    TrialSetup setup = MonoSetup(6, {choice});
    setup.options.diagnostics.export_marginalization =
        static_cast<int>(LargestRecord(AuditTrail(setup)).number);
    const PriorRecord record = LargestRecord(AuditTrail(setup));
    const auto& [before, after] = record.systems.value();
    std::vector<std::string> leaving;
    for (const ExportedBlock& block : before.blocks) {
      if (block.leaves) leaving.push_back(block.name);
    }
    EXPECT_THAT(leaving, testing::Contains(testing::StartsWith("landmark")));
    EXPECT_THAT(leaving, testing::UnorderedElementsAreArray(record.removed));
    ExpectSchurComplement(before, after);
    EXPECT_TRUE(record.window_system);
  }
}

TEST(SystemExport, TellsAFirstEstimateFromThePresentValue) {
  const Window window = AuditTrail(MonoSetup(6)).window;
  const Block& pose = window.frames().front().pose;
  const ExportedBlock block =
      ExportSystem(Information(Layout({pose.id()}, window.Lookup())), window.Lookup()).blocks.at(0);
  EXPECT_THAT(block.value, testing::ElementsAreArray(pose.data(), kPoseSize));
  EXPECT_THAT(block.linearization_point,
              testing::ElementsAreArray(pose.LinearizationPoint().data(), kPoseSize));
  EXPECT_NE(block.linearization_point, block.value);
}

TEST(SystemExport, LeavesTheTrajectoryAsItWas) {
  TrialSetup setup = MonoSetup(6);
  const std::vector<TrialFrame> plain = Trial(setup).Posed();
  setup.options.diagnostics.spectrum = true;
  setup.options.diagnostics.export_marginalization =
      static_cast<int>(LargestRecord(AuditTrail(setup)).number);
  EXPECT_TRUE(std::ranges::equal(Trial(setup).Posed(), plain, Identical, &TrialFrame::state,
                                 &TrialFrame::state));
}

}  // namespace
}  // namespace marvio
