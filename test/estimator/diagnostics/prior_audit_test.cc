#include "marvio/estimator/diagnostics/prior_audit.h"

#include <gmock/gmock.h>

#include "marvio/estimator/sliding/slide.h"
#include "marvio/estimator/window/window_factors.h"
#include "test/estimator/audit_trail.h"

namespace marvio {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(PriorRecords, AreIdenticalOnReplay) {
  const auto fields = [](const PriorRecord& r) {
    return std::tie(r.number, r.stamp, r.branch, r.removed, r.factor_count, r.dimension, r.digest,
                    r.residual_norm, r.chi_square, r.solver_iterations);
  };
  // Both stay alive, so that their blocks lie at different addresses.
  const AuditTrail first(MonoSetup(6));
  const AuditTrail second(MonoSetup(6));
  ASSERT_EQ(first.records.size(), second.records.size());
  for (std::size_t i = 0; i < first.records.size(); ++i) {
    EXPECT_EQ(fields(first.records[i]), fields(second.records[i]));
  }
  TrialSetup other = MonoSetup(6);
  other.simulation.pixel_noise *= 1.001;
  EXPECT_NE(AuditTrail(other).records.back().digest, first.records.back().digest);
}

TEST(CountedOnce, CatchesAFactorThatEntersThePriorTwice) {
  Window window = AuditTrail(MonoSetup(6)).window;
  window.AddConstraint(ImuMeasurement(window, 1));
  PriorRecord record;
  MarginOld(window, {}, record);
  EXPECT_THAT([&] { CheckCountedOnce(window); },
              testing::ThrowsMessage<std::logic_error>(HasSubstr("counts twice: imu")));
}

TEST(CountedOnce, CatchesObservationsThatAreInThePriorAndStayInTheWindow) {
  Window window = AuditTrail(MonoSetup(6)).window;
  PriorRecord record;
  const MarginalizationRecord departure =
      MarginOld(window, OptionsWith({"prior.landmarks=marginalize"}).prior, record);
  CheckCountedOnce(window);
  // The landmarks come back, and the prior that has absorbed their observations stays.
  const WindowPrior prior{window.prior(), window.absorbed()};
  window.Restore(departure);
  window.DropOldestFrame();
  window.SetPrior(prior);
  EXPECT_THAT([&] { CheckCountedOnce(window); },
              testing::ThrowsMessage<std::logic_error>(HasSubstr("counts twice: vision")));
}

// A sound window, to be spoilt and shown to a fresh audit.
class PriorWarning : public testing::Test {
 protected:
  void Audit(double seconds) {
    PriorRecord record = audit_.Begin(1);
    record.stamp = ToNanoseconds(seconds);
    audit_.End(window_, {}, record, warnings_);
  }

  void ChangePrior(const std::function<void(Eigen::MatrixXd& hessian)>& change) {
    Information information = window_.prior()->At(window_.Lookup());
    change(information.hessian);
    window_.SetPrior({std::make_shared<Prior>(information, window_.Lookup()), window_.absorbed()});
  }

  Window window_ = AuditTrail(MonoSetup(6)).window;
  PriorAudit audit_{{}};
  std::vector<std::string> warnings_;
};

TEST_F(PriorWarning, ComesForAStrayStateButNotAtEveryFrame) {
  Audit(0);
  EXPECT_THAT(warnings_, IsEmpty());
  window_.BlockOf(window_.frames().front().pose.id()).data()[0] += 2;
  for (const double seconds : {1, 2, 3, 60}) Audit(seconds);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("marginalization 1: frame"),
                                     HasSubstr("from its linearization point")));
}

TEST_F(PriorWarning, ComesForANegativeEigenvalue) {
  ChangePrior([](Eigen::MatrixXd& hessian) { hessian.diagonal() *= 0.99; });
  Audit(0);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("negative eigenvalue")));
}

TEST_F(PriorWarning, ComesForAPriorThatKeepsHardening) {
  for (int i = 0; i < 100; ++i) {
    ChangePrior([](Eigen::MatrixXd& hessian) { hessian *= 1.1; });
    Audit(0.1 * i);
  }
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("keeps hardening")));
}

TEST(PriorWarnings, ComeForPixelsThatAreNoisierThanAssumed) {
  TrialSetup noisy = MonoSetup(10, {"vision.outlier=20", "online_calibration.pixel_noise=false"});
  noisy.simulation.pixel_noise *= 3;
  EXPECT_THAT(AuditTrail(noisy).warnings, Contains(HasSubstr("chi-square of the vision factors")));
}

TEST(PriorWarnings, NoneComesOnACleanRun) {
  for (const MotionKind motion : {MotionKind::kFromRest, MotionKind::kSharpTurns}) {
    const AuditTrail trail(MonoSetup(25, {}, motion));
    EXPECT_GT(trail.records.size(), 100);
    EXPECT_THAT(trail.warnings, IsEmpty());
  }
}

}  // namespace
}  // namespace marvio
