#include "marvio/estimator/calibration/alignment/alignment_search.h"

#include <glog/logging.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "marvio/frontend/quantile.h"

namespace marvio {
namespace {

constexpr Nanoseconds kTurnMemory = ToNanoseconds(20);

// Counts of turns. A fit spends about three on the bias, the rotation and the lag.
constexpr int kSpentTurns = 3;
constexpr int kTurnsToCorrect = 6;
constexpr int kTurnsToConfirm = 12;  // by then the gyroscope covers half of them at any lag

// What the window mends by itself without harm, in seconds and radians.
constexpr double kHarmlessLag = 0.03;
constexpr double kHarmlessAngle = 0.02;
constexpr double kFoundLagSigma = 0.02;

constexpr double kScanStep = 0.04;  // s, a fraction of a stretch
constexpr std::size_t kMostCandidates = 3;
constexpr double kClearLead = 16;  // in evidence, which makes four sigmas

// In rad/s. Less is within the error of turns that are measured in images.
constexpr double kTellingRate = 0.01;
constexpr double kPlainMisfit = 0.04;
constexpr std::size_t kManyTracks = 30;  // with fewer, a turn may be further out than that

bool IsStill(const ImageTurn& turn) { return turn.rate.isZero(0); }

// The median distance of the vectors from the median of others.
double SpreadOf(std::span<const Eigen::Vector3d> vectors, std::span<const Eigen::Vector3d> others) {
  Eigen::Vector3d centre;
  std::vector<double> values;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Eigen::Vector3d& each : others) values.push_back(each[axis]);
    centre[axis] = Median(values);
    values.clear();
  }
  for (const Eigen::Vector3d& each : vectors) values.push_back((each - centre).norm());
  return Median(values);
}

}  // namespace

Unknowns UnknownsOf(const Calibration& calibration, const OnlineCalibrationOptions& options) {
  const bool is_placeholder =
      calibration.cameras[0].imu_from_camera.matrix() == Eigen::Matrix4d::Identity();
  return {options.time_offset && options.find_time_offset,
          options.extrinsics && options.find_rotation && is_placeholder};
}

void TurnCameras(const Eigen::Matrix3d& imu_from_first, Calibration& calibration) {
  const Eigen::Matrix3d turn =
      imu_from_first * calibration.cameras[0].imu_from_camera.linear().transpose();
  for (RigCamera& camera : calibration.cameras) camera.imu_from_camera.prerotate(turn);
}

AlignmentSearch::AlignmentSearch(const Calibration& calibration, Unknowns unknowns)
    : unknowns_(unknowns),
      is_guessing_(unknowns.rotation),
      meter_(calibration.cameras[0].intrinsics) {
  Assume(calibration);
}

void AlignmentSearch::Assume(const Calibration& calibration) {
  time_offset_ = calibration.time_offset;
  imu_from_camera_ = calibration.cameras[0].imu_from_camera.linear();
  suspected_ = doubted_ = false;
}

void AlignmentSearch::ForgetTurns() {
  turns_.clear();
  begin_.reset();
}

Nanoseconds AlignmentSearch::NeedsImuFrom(Nanoseconds time) {
  return time - kTurnMemory - ToNanoseconds(2 * kSearchedLag);
}

std::optional<Alignment> AlignmentSearch::Add(Nanoseconds image_stamp,
                                              std::span<const FeatureObservation> features,
                                              bool at_rest, const ImuBuffer& imu,
                                              Nanoseconds time) {
  still_ = still_ && at_rest;
  if (features.empty() || (begin_ && image_stamp - *begin_ < kStretch)) return std::nullopt;
  std::erase_if(turns_,
                [&](const ImageTurn& turn) { return image_stamp - turn.begin > kTurnMemory; });
  std::optional<Alignment> found;
  if (begin_ && still_) {
    AddStillTurn(*begin_, image_stamp);
  } else if (begin_) {
    const std::vector<ImuSample> samples = imu.SamplesThrough(time);
    const ImuRecord record(samples, time_offset_);
    const std::optional<Stretch> stretch = meter_.End(
        image_stamp, features,
        imu_from_camera_.transpose() * record.MeanRate(*begin_, image_stamp, 0), std::nullopt);
    if (stretch && stretch->turn) {
      turns_.push_back(*stretch->turn);
      has_had_many_tracks_ |= stretch->tracks.size() >= kManyTracks;
    }
    // One more turn tells little once there are many.
    if (++unjudged_ > turns_.size() / 16) found = Judge(record);
  }
  meter_.Begin(image_stamp, features);
  begin_ = image_stamp;
  still_ = at_rest;
  return found;
}

// Two of these show the bias. More would make the turns that follow look like outliers.
void AlignmentSearch::AddStillTurn(Nanoseconds begin, Nanoseconds end) {
  if (std::ranges::count_if(turns_, IsStill) >= 2) {
    turns_.erase(std::ranges::find_if(turns_, IsStill));
  }
  turns_.push_back({begin, end});
}

std::optional<Alignment> AlignmentSearch::Judge(const ImuRecord& imu) {
  unjudged_ = 0;
  suspected_ = PlainlyMisfits(imu, turns_.size());
  doubted_ = PlainlyMisfits(imu, kSpentTurns);
  if (turns_.size() < kTurnsToCorrect) return std::nullopt;
  // Sound data is spared the scan over all lags, but for the one that confirms it.
  const Candidate near = Near(imu, 0);
  const bool seems_sound = near.fit.Fits() && !LagDiffers(near.fit) && !RotationDiffers(near.fit);
  is_guessing_ = is_guessing_ && !(seems_sound && near.fit.angle < kAngleLimit);
  if (!suspected_ && (near.fit.motion < kTellingRate || (seems_sound && !Confirms(near.fit)))) {
    return std::nullopt;
  }
  const std::vector<Candidate> candidates =
      unknowns_.clock ? BestCandidates(imu) : std::vector{near};
  if (candidates.empty()) return std::nullopt;
  const auto& [best, evidence] = candidates[0];
  const double lead = evidence - (candidates.size() > 1 ? candidates[1].evidence : 0);
  VLOG(1) << "alignment: " << best.turns << " turns, lag " << best.lag << " +- " << best.lag_sigma
          << ", angle " << best.angle << " +- " << best.weakest_sigma << ", residual "
          << best.residual << " of " << best.motion << ", evidence " << evidence << ", lead "
          << lead << (suspected_ ? ", misfits" : "");
  if (!best.Fits() || evidence < kClearLead) return std::nullopt;

  const bool turned = RotationDiffers(best);
  const bool lags = LagDiffers(best) && evidence - At(imu, 0).evidence > kClearLead;
  suspected_ |= turned || lags;
  if (lead < kClearLead || best.lag_sigma > kFoundLagSigma) return std::nullopt;
  if (!turned && !lags) {
    confirmed_ = Confirms(best);
    return std::nullopt;
  }
  if (turned && best.weakest_sigma > kFoundRotationSigma) return std::nullopt;
  if (turned) {
    is_guessing_ = false;
    found_rotation_sigma_ = best.weakest_sigma;
  }
  return Alignment{std::abs(best.lag) > 2 * best.lag_sigma ? best.lag : 0, best.lag_sigma,
                   turned ? std::optional(best.imu_from_camera) : std::nullopt, best.weakest_sigma};
}

// This fits nothing but the bias. So it speaks up after a few turns, and after one if a rest has
// shown the bias.
bool AlignmentSearch::PlainlyMisfits(const ImuRecord& imu, std::size_t newest) const {
  std::vector<Eigen::Vector3d> biases;
  std::vector<Eigen::Vector3d> rates;
  std::vector<Eigen::Vector3d> errors;
  for (const ImageTurn& turn : turns_) {
    const Eigen::Vector3d rate = imu.MeanRate(turn.begin, turn.end, 0);
    (IsStill(turn) ? biases : rates).push_back(rate);
    if (!IsStill(turn)) errors.emplace_back(rate - imu_from_camera_ * turn.rate);
  }
  if (!has_had_many_tracks_ || std::ssize(rates) < (biases.empty() ? kSpentTurns : 1)) return false;
  newest = std::min(newest, rates.size());
  return SpreadOf(std::span(errors).last(newest), biases.empty() ? errors : biases) >
         std::max(kPlainMisfit,
                  0.5 * SpreadOf(std::span(rates).last(newest), biases.empty() ? rates : biases));
}

// The newest turns still lack their samples if the lag is positive, and the first may if it is not.
std::span<const ImageTurn> AlignmentSearch::Covered(const ImuRecord& imu, double lag) const {
  const auto is_covered = [&](const ImageTurn& turn) {
    const Nanoseconds middle = std::midpoint(turn.begin, turn.end);
    return imu.Covers(middle - kStretch / 3, middle + kStretch / 3, lag);
  };
  const auto first = std::ranges::find_if(turns_, is_covered);
  return {first, std::find_if_not(first, turns_.end(), is_covered)};
}

// Each turn counts as one measurement and not three, which is on the safe side.
AlignmentSearch::Candidate AlignmentSearch::Weigh(const GyroAgreement& fit) const {
  const bool contradicts_rotation =
      !unknowns_.rotation && fit.angle - 3 * fit.angle_sigma > kAngleLimit;
  if (contradicts_rotation || fit.motion <= fit.residual) return {fit, 0};
  return {fit, 2 * (fit.turns - kSpentTurns) * std::log(fit.motion / fit.residual)};
}

AlignmentSearch::Candidate AlignmentSearch::At(const ImuRecord& imu, double lag) const {
  const std::span<const ImageTurn> turns = Covered(imu, lag);
  if (turns.size() < kTurnsToCorrect) return {};
  return Weigh(CompareAtLag(turns, imu, imu_from_camera_, lag));
}

AlignmentSearch::Candidate AlignmentSearch::Near(const ImuRecord& imu, double lag) const {
  if (!unknowns_.clock) {
    Candidate only = At(imu, 0);
    only.fit.lag_sigma = 0;
    return only;
  }
  const std::span<const ImageTurn> turns = Covered(imu, lag);
  if (turns.size() < kTurnsToCorrect) return {};
  return Weigh(CompareNearLag(turns, imu, imu_from_camera_, lag));
}

// The peaks of the evidence over all lags, the highest first. A motion that repeats has several.
std::vector<AlignmentSearch::Candidate> AlignmentSearch::BestCandidates(
    const ImuRecord& imu) const {
  const int steps = static_cast<int>(kSearchedLag / kScanStep);
  std::vector<Candidate> grid(1);
  for (int i = -steps; i <= steps; ++i) grid.push_back(At(imu, i * kScanStep));
  grid.emplace_back();
  std::vector<Candidate> peaks;
  for (std::size_t i = 1; i + 1 < grid.size(); ++i) {
    if (grid[i].evidence > std::max(grid[i - 1].evidence, grid[i + 1].evidence)) {
      peaks.push_back(grid[i]);
    }
  }
  std::ranges::sort(peaks, std::greater(), &Candidate::evidence);
  peaks.resize(std::min(peaks.size(), kMostCandidates));

  std::vector<Candidate> best;
  for (const Candidate& peak : peaks) {
    const Candidate refined = Near(imu, peak.fit.lag);
    const bool is_new = std::ranges::none_of(best, [&](const Candidate& other) {
      return std::abs(other.fit.lag - refined.fit.lag) < kScanStep;
    });
    if (is_new) best.push_back(refined);
  }
  std::ranges::sort(best, std::greater(), &Candidate::evidence);
  return best;
}

bool AlignmentSearch::LagDiffers(const GyroAgreement& fit) const {
  return std::abs(fit.lag) > kHarmlessLag && fit.LagExceeds(kHarmlessLag / 2);
}

// The first rotation that is found may be rough, and a window that starts from it does not quite
// recover. So a far better one counts as different too.
bool AlignmentSearch::RotationDiffers(const GyroAgreement& fit) const {
  const bool is_far_better = 2 * fit.weakest_sigma < found_rotation_sigma_ &&
                             fit.angle > std::max(fit.weakest_sigma, kHarmlessAngle / 2);
  return unknowns_.rotation && (is_far_better || fit.angle - 3 * fit.angle_sigma > kHarmlessAngle);
}

bool AlignmentSearch::Confirms(const GyroAgreement& fit) const {
  const bool may_be_rough =
      found_rotation_sigma_ > kHarmlessAngle && fit.weakest_sigma > kHarmlessAngle / 2;
  return fit.turns >= kTurnsToConfirm && !may_be_rough && std::abs(fit.lag) <= kHarmlessLag &&
         std::abs(fit.lag) + 3 * fit.lag_sigma < kLagLimit &&
         (!unknowns_.rotation || fit.angle + 3 * fit.weakest_sigma < kFoundRotationSigma);
}

}  // namespace marvio
