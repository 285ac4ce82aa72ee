#include "marvio/tools/checks/lens_fit.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "marvio/estimator/calibration/alignment/image_travel.h"
#include "marvio/factors/geometry/rotation.h"
#include "marvio/frontend/quantile.h"
#include "marvio/tools/checks/lens_warp.h"

namespace marvio {
namespace {

constexpr std::size_t kFewestLensStretches = 8;
constexpr std::size_t kFewestLensTracks = 15;
constexpr std::size_t kMostLensTracks = 50;
constexpr int kMostLensIterations = 30;
// Slower turns show less of the lens. In faster ones its errors drown the travel.
constexpr double kBestRate = 0.7;  // rad/s
constexpr double kLeastPixelSigma = 0.15;
// This is not learned from the residuals: once loose, the turns would drift off with the lens.
constexpr double kTurnSigma = 1.5e-4;     // rad
constexpr double kWorstTurnNoise = 1e-3;  // rad, of a gyroscope that shakes

// A gyroscope that reads too much looks like a focal length that is too long. Only perspective
// tells them apart, and the flaws of a real lens shift its answer by up to this share. So the
// gyroscope's scale is trusted unless it is clearly further out.
constexpr double kPerspectiveDoubt = 0.05;

// Errors of a calibration that are surely no fault.
constexpr double kMildLensError = kPerspectiveDoubt / 2;
constexpr double kMildAngle = kAngleLimit / 2;
constexpr double kMildLag = kLagLimit / 2;
// A prior of this share of them gives way only where most tracks fit visibly better for it.
constexpr double kLittleFreedom = 0.1;

// The unknowns that all stretches share, after the terms of the warp.
constexpr int kWarp = WarpedLens::kTerms;
constexpr int kReadoutTerm = kWarp;  // s from the top row to the bottom
constexpr int kBiasTerms = kWarp + 1;
constexpr int kMountTerms = kWarp + 4;
constexpr int kLagTerm = kWarp + 7;
constexpr int kGyroScaleTerm = kWarp + 8;
constexpr int kShared = kWarp + 9;
// Each stretch has its own turn and direction of travel, which come first.
constexpr int kOwn = 5;
constexpr int kOfATrack = kOwn + kWarp + 1;

using SharedVector = Eigen::Matrix<double, kShared, 1>;
using SharedMatrix = Eigen::Matrix<double, kShared, kShared>;
using TermMatrix = Eigen::Matrix<double, kWarp, kWarp>;

struct SharedSystem {
  SharedMatrix information;
  SharedVector gradient;
};

// What a fit may change, beside the errors that every fit allows for.
enum class Freedom : std::uint8_t { kLittle, kLens, kLensAndGyroScale };

SharedVector PriorInformation(Freedom freedom) {
  SharedVector sigmas;
  sigmas << 0.5, 0.1, 0.1, 0.1, 0.5, 0.5,  // the warp
      0.03,                                // the readout
      0.05, 0.05, 0.05,                    // the bias
      0.1, 0.1, 0.1,                       // the mount
      0.03,                                // the lag
      freedom == Freedom::kLensAndGyroScale ? 1 : 1e-5;
  if (freedom == Freedom::kLittle) {
    sigmas.head<kWarp>().setConstant(kLittleFreedom * kMildLensError);
    sigmas.segment<3>(kMountTerms).setConstant(kLittleFreedom * kMildAngle);
    sigmas[kLagTerm] = kLittleFreedom * kMildLag;
  }
  return sigmas.array().square().inverse();
}

// Cauchy's loss, as the weight of a residual whose inliers have this sigma.
double CauchyWeight(double residual, double sigma) {
  return 1 / (sigma * sigma + residual * residual / 4);
}

// One stretch's part of the least-squares problem.
class StretchProblem {
 public:
  StretchProblem(const Stretch& stretch, const Eigen::Quaterniond& gyro_turn,
                 const GyroAlignment& gyro)
      : stretch_(&stretch),
        turn_(Log(gyro_turn)),
        travel_(stretch.travel),
        gyro_turn_(turn_),
        rates_{gyro.RateAt(stretch.begin), gyro.RateAt(stretch.end)} {
    for (const StretchTrack& track : stretch.tracks) {
      if (track.Stays()) continue;
      const PixelPair pixels(track.before.x(), track.before.y(), track.after.x(), track.after.y());
      tracks_.push_back({pixels, pixels});
      if (tracks_.size() == kMostLensTracks) break;
    }
    gyro_by_shared_.middleCols<3>(kBiasTerms)
        .diagonal()
        .setConstant(ToSeconds(stretch.begin - stretch.end));
    gyro_by_shared_.middleCols<3>(kMountTerms) = Skew(gyro_turn_);
    gyro_by_shared_.col(kLagTerm) = rates_[1] - rates_[0];
  }

  // Appends the size of each track's residual, in pixels.
  void Linearize(const WarpedLens& lens, const SharedVector& shared, std::vector<double>& errors) {
    after_from_before_ = Exp(-turn_).toRotationMatrix();
    turn_jacobian_ = -LeftJacobian(-turn_);
    across_ << travel_.unitOrthogonal(), travel_.cross(travel_.unitOrthogonal());
    // The gyroscope's scale acts on the true turn. On the reading, it would shrink the noise too.
    gyro_scale_ = 1 + shared[kGyroScaleTerm];
    gyro_by_shared_.col(kGyroScaleTerm) = -turn_;
    turn_error_ = turn_ - gyro_turn_ - gyro_by_shared_ * shared;
    for (Track& track : tracks_) {
      if (LinearizeTrack(lens, shared, track)) errors.push_back(std::abs(track.error));
    }
  }

  // Eliminates the stretch's own unknowns.
  SharedSystem Eliminate(double pixel_sigma, double turn_sigma) {
    using Vector = Eigen::Matrix<double, kOwn + kShared, 1>;
    Eigen::Matrix<double, kOfATrack, kOfATrack> of_tracks = decltype(of_tracks)::Zero();
    Vector gradient = Vector::Zero();
    for (const Track& track : tracks_) {
      const TrackJacobian weighted = CauchyWeight(track.error, pixel_sigma) * track.jacobian;
      of_tracks.noalias() += weighted * track.jacobian.transpose();
      gradient.head<kOfATrack>() += track.error * weighted;
    }
    Eigen::Matrix<double, 3, kOwn + kShared> jacobian;
    jacobian << gyro_scale_ * Eigen::Matrix<double, 3, kOwn>::Identity(), -gyro_by_shared_;
    const double weight = CauchyWeight(turn_error_.norm(), turn_sigma);
    Eigen::Matrix<double, kOwn + kShared, kOwn + kShared> hessian =
        weight * jacobian.transpose().lazyProduct(jacobian);
    gradient += weight * jacobian.transpose() * turn_error_;
    hessian.topLeftCorner<kOfATrack, kOfATrack>() += of_tracks;
    // Without travel its direction is free, and only this holds it.
    hessian.diagonal().segment<2>(3).array() += 10;

    const Eigen::Matrix<double, kOwn, kOwn> inverse = hessian.topLeftCorner<kOwn, kOwn>().inverse();
    const auto coupling = hessian.bottomLeftCorner<kShared, kOwn>();
    own_step_ = -inverse * gradient.head<kOwn>();
    own_by_shared_ = -inverse.lazyProduct(coupling.transpose());
    return {hessian.bottomRightCorner<kShared, kShared>() + coupling.lazyProduct(own_by_shared_),
            gradient.tail<kShared>() + coupling * own_step_};
  }

  void Follow(const SharedVector& shared_step) {
    const Eigen::Matrix<double, kOwn, 1> step = own_step_ + own_by_shared_ * shared_step;
    turn_ += step.head<3>();
    travel_ = (travel_ + across_ * step.tail<2>()).normalized();
  }

  void AppendPixels(std::vector<Eigen::Vector2d>& pixels) const {
    for (const Track& track : tracks_) pixels.emplace_back(track.seen.head<2>());
  }
  void SetTravel(const Eigen::Vector3d& travel) { travel_ = travel; }
  [[nodiscard]] const Stretch& stretch() const { return *stretch_; }
  [[nodiscard]] std::size_t track_count() const { return tracks_.size(); }
  [[nodiscard]] double angle() const { return gyro_turn_.norm(); }
  [[nodiscard]] double turn_error() const { return turn_error_.norm(); }

 private:
  using PixelPair = Eigen::Vector4d;  // before, then after
  using TrackJacobian = Eigen::Matrix<double, kOfATrack, 1>;

  struct Track {
    PixelPair seen;
    // The nearest pixels that meet the epipolar constraint. Jacobians taken at those that were
    // seen would share their noise with the residual, which biases the fit (Gauss-Helmert).
    PixelPair fitted;
    double error = 0;  // the distance between the two
    TrackJacobian jacobian = TrackJacobian::Zero();
  };

  bool LinearizeTrack(const WarpedLens& lens, const SharedVector& shared, Track& track) const {
    track.jacobian.setZero();
    std::array<WarpedLens::Ray, 2> rays;
    std::array<Eigen::Vector3d, 2> by_readout;
    for (const int i : {0, 1}) {
      const Eigen::Vector2d pixel = track.fitted.segment<2>(2 * i);
      const std::optional<WarpedLens::Ray> ray = lens.Unproject(pixel, shared.head<kWarp>());
      if (!ray) return false;
      const double row = pixel.y() / lens.calibrated().intrinsics().height - 0.5;
      by_readout[i] = row * rates_[i].cross(ray->bearing);
      rays[i] = *ray;
      rays[i].bearing += shared[kReadoutTerm] * by_readout[i];
    }
    const Eigen::Vector3d before = after_from_before_ * rays[0].bearing;
    const Eigen::Vector3d normal = before.cross(rays[1].bearing);
    const Eigen::Vector3d by_turned = rays[1].bearing.cross(travel_);
    const Eigen::Vector3d by_before = after_from_before_.transpose() * by_turned;
    const Eigen::Vector3d by_after = travel_.cross(before);
    PixelPair by_pixels;
    by_pixels << rays[0].by_pixel.transpose() * by_before, rays[1].by_pixel.transpose() * by_after;
    const double lever = by_pixels.norm() + 1e-9;

    track.error = (travel_.dot(normal) + by_pixels.dot(track.seen - track.fitted)) / lever;
    track.fitted = track.seen - track.error / lever * by_pixels;
    track.jacobian << turn_jacobian_.transpose() * before.cross(by_turned),
        across_.transpose() * normal,
        rays[0].by_terms.transpose() * by_before + rays[1].by_terms.transpose() * by_after,
        by_before.dot(by_readout[0]) + by_after.dot(by_readout[1]);
    track.jacobian /= lever;
    return true;
  }

  const Stretch* stretch_;
  Eigen::Vector3d turn_;  // the logarithm of before_from_after
  Eigen::Vector3d travel_;
  Eigen::Vector3d gyro_turn_;
  std::array<Eigen::Vector3d, 2> rates_;  // at both ends
  Eigen::Matrix<double, 3, kShared> gyro_by_shared_ = decltype(gyro_by_shared_)::Zero();
  std::vector<Track> tracks_;

  // Of the last linearization.
  Eigen::Matrix3d after_from_before_;
  Eigen::Matrix3d turn_jacobian_;
  Eigen::Matrix<double, 3, 2> across_;  // two axes across the travel
  double gyro_scale_ = 1;
  Eigen::Vector3d turn_error_;
  Eigen::Matrix<double, kOwn, 1> own_step_;
  Eigen::Matrix<double, kOwn, kShared> own_by_shared_;
};

std::vector<StretchProblem> ChooseStretches(std::span<const Stretch> stretches,
                                            const GyroAlignment& gyro, std::size_t most) {
  std::vector<std::pair<double, const Stretch*>> by_worth;
  for (const Stretch& stretch : stretches) {
    const double rate = gyro.RateAt(std::midpoint(stretch.begin, stretch.end)).norm();
    by_worth.emplace_back(rate / (1 + std::pow(rate / kBestRate, 2)), &stretch);
  }
  std::ranges::sort(by_worth, std::greater());
  std::vector<StretchProblem> problems;
  for (const auto& [worth, stretch] : by_worth) {
    // Stretches without a turn fit any lens, and would hide how poorly the others fit.
    const bool is_idle = problems.size() >= kFewestLensStretches &&
                         worth < 0.2 * by_worth[kFewestLensStretches - 1].first;
    if (is_idle || problems.size() == most) break;
    const std::optional<Eigen::Quaterniond> turn = gyro.Turn(*stretch);
    if (!turn) continue;
    problems.emplace_back(*stretch, *turn, gyro);
    if (problems.back().track_count() < kFewestLensTracks) problems.pop_back();
  }
  return problems;
}

// The matrix M for which terms' M terms is the square of LensFit::error.
TermMatrix ErrorMetric(const WarpedLens& lens, std::span<const StretchProblem> problems) {
  std::vector<Eigen::Vector2d> pixels;
  for (const StretchProblem& problem : problems) problem.AppendPixels(pixels);
  Eigen::Matrix<double, kWarp + 3, kWarp + 3> sum = decltype(sum)::Zero();
  for (std::size_t i = 0; i < pixels.size(); i += 1 + pixels.size() / 300) {
    const std::optional<Eigen::Vector3d> bearing = lens.calibrated().Unproject(pixels[i]);
    Camera::Jacobian projection;
    if (!bearing || !lens.calibrated().Project(*bearing, &projection)) continue;
    Eigen::Matrix<double, 2, kWarp + 3> shifts;
    shifts << lens.Shifts(pixels[i]), projection * Skew(*bearing);
    sum += shifts.transpose().lazyProduct(shifts);
  }
  const auto coupling = sum.topRightCorner<kWarp, 3>();
  // The first term shifts each pixel by its distance from the centre.
  return (sum.topLeftCorner<kWarp, kWarp>() -
          coupling * sum.bottomRightCorner<3, 3>().inverse() * coupling.transpose()) /
         sum(0, 0);
}

struct LensIteration {
  SharedVector step;
  SharedMatrix covariance;
  double pixel_error = 0;  // the median
  double turn_error = 0;   // the median
};

// One step of Gauss-Newton, with the tracks' noise taken from their residuals. `slack` widens the
// losses.
LensIteration IterateLens(const WarpedLens& lens, const SharedVector& shared,
                          const SharedVector& prior, double slack,
                          std::span<StretchProblem> problems) {
  std::vector<double> pixel_errors;
  std::vector<double> turn_errors;
  for (StretchProblem& problem : problems) {
    problem.Linearize(lens, shared, pixel_errors);
    turn_errors.push_back(problem.turn_error());
  }
  LensIteration result;
  result.pixel_error = pixel_errors.empty() ? HUGE_VAL : Median(pixel_errors);
  const double pixel_sigma = std::max(1.5 * result.pixel_error, slack * kLeastPixelSigma);
  result.turn_error = Median(turn_errors);

  SharedSystem all{prior.asDiagonal(), prior.cwiseProduct(shared)};
  std::vector<SharedSystem> parts;
  for (StretchProblem& problem : problems) {
    parts.push_back(problem.Eliminate(pixel_sigma, slack * kTurnSigma));
    all.information += parts.back().information;
    all.gradient += parts.back().gradient;
  }
  result.covariance = all.information.llt().solve(SharedMatrix::Identity());
  result.step = -result.covariance * all.gradient;
  // The tracks of a stretch share errors. Those show in how far the result moves when each stretch
  // is left out in turn (the jackknife).
  for (const SharedSystem& part : parts) {
    const SharedMatrix others = all.information - part.information;
    const SharedVector move = others.llt().solve(part.gradient + part.information * result.step);
    result.covariance += move * move.transpose();
  }
  for (StretchProblem& problem : problems) problem.Follow(result.step);
  return result;
}

double MedianAngle(std::span<const StretchProblem> problems) {
  std::vector<double> angles;
  for (const StretchProblem& problem : problems) angles.push_back(problem.angle());
  return Median(std::move(angles));
}

// Whether no more is left than the noise of poor images and of a shaking gyroscope. Where things
// move in the scene, some far-off lens always fits a little better than the true one. So unless the
// tracks fit cleanly, the stretches must also agree closely on the lens.
bool ExplainsTheData(const LensIteration& last, double error_sigma,
                     std::span<const StretchProblem> problems) {
  const bool tracks_fit = last.pixel_error < 0.3 || (last.pixel_error < 0.5 && error_sigma < 0.015);
  return tracks_fit && last.turn_error < 0.1 * MedianAngle(problems) + kWorstTurnNoise;
}

// Where turns are hardly larger than their noise, the noise is taken for a part of them. That
// biases the focal length by the square of their ratio, however many stretches there are.
double SmallTurnDoubt(std::span<const StretchProblem> problems) {
  double squares = 0;
  for (const StretchProblem& problem : problems) squares += std::pow(problem.angle(), 2);
  return kWorstTurnNoise * kWorstTurnNoise * static_cast<double>(problems.size()) / squares;
}

struct LensSolution {
  LensFit fit;
  SharedVector shared = SharedVector::Zero();
};

LensSolution SolveLens(const WarpedLens& lens, std::vector<StretchProblem> problems,
                       Freedom freedom) {
  const SharedVector prior = PriorInformation(freedom);
  SharedVector shared = SharedVector::Zero();
  LensIteration last;
  bool converged = false;
  for (int i = 0; i < kMostLensIterations && !converged; ++i) {
    // A wrong lens has given a wrong travel. A wide loss at first lets the fit leave both.
    const double slack = std::max(27 / std::pow(3, i), 1.0);
    last = IterateLens(lens, shared, prior, slack, problems);
    if (!last.step.allFinite()) return {};
    shared += last.step;
    converged =
        slack == 1 &&
        (last.step.array().abs() < 0.3 * last.covariance.diagonal().array().sqrt() + 1e-3).all();
  }
  const TermMatrix metric = ErrorMetric(lens, problems);
  const auto size = [&](const WarpedLens::Terms& terms) {
    return std::sqrt(std::max(terms.dot(metric * terms), 0.0));
  };
  const WarpedLens::Terms terms = shared.head<kWarp>();
  LensFit fit;
  fit.pixel_error = last.pixel_error;
  fit.turn_error = last.turn_error;
  fit.error = size(terms);
  fit.error_sigma = std::sqrt((metric * last.covariance.topLeftCorner<kWarp, kWarp>()).trace()) +
                    SmallTurnDoubt(problems);
  fit.fits = converged && ExplainsTheData(last, fit.error_sigma, problems);
  fit.focal_error = metric.row(0).dot(terms) / metric(0, 0);
  fit.other_error = size(terms - fit.focal_error * WarpedLens::Terms::Unit(0));
  if (std::abs(shared[kGyroScaleTerm]) >
      kPerspectiveDoubt + 3 * std::sqrt(last.covariance(kGyroScaleTerm, kGyroScaleTerm))) {
    fit.gyro_scale = 1 + shared[kGyroScaleTerm];
  }
  return {fit, shared};
}

// The same stretches with another gyroscope, and with the travel that its turns call for.
std::vector<StretchProblem> Restated(std::span<const StretchProblem> problems,
                                     const GyroAlignment& gyro, double pixel) {
  std::vector<StretchProblem> restated;
  for (const StretchProblem& problem : problems) {
    const Stretch& stretch = problem.stretch();
    if (const std::optional<Eigen::Quaterniond> turn = gyro.Turn(stretch)) {
      restated.emplace_back(stretch, *turn, gyro).SetTravel(LineOfTravel(stretch, *turn, pixel));
    }
  }
  return restated;
}

// The gyroscope's bias if it is small, if the rig hardly turns, and if the images' turns are right.
std::array<Eigen::Vector3d, 3> LikelyBiases(std::span<const Stretch> stretches,
                                            const ImuRecord& imu, const RigCamera& camera) {
  Eigen::Vector3d rates = Eigen::Vector3d::Zero();
  Eigen::Vector3d excess = Eigen::Vector3d::Zero();
  double count = 1e-9;
  for (const Stretch& stretch : stretches) {
    if (!stretch.turn) continue;
    const Eigen::Vector3d rate = imu.MeanRate(stretch.begin, stretch.end, 0);
    rates += rate;
    excess += rate - camera.imu_from_camera.linear() * stretch.turn->rate;
    ++count;
  }
  return {Eigen::Vector3d::Zero(), rates / count, excess / count};
}

bool IsMild(const LensSolution& solution) {
  return solution.fit.error < kMildLensError &&
         solution.shared.segment<3>(kMountTerms).norm() < kMildAngle &&
         std::abs(solution.shared[kLagTerm]) < kMildLag;
}

// The median that is left of the tracks when each stretch has the turn that its images show.
double ErrorWithoutGyro(const WarpedLens& lens, std::span<const StretchProblem> problems,
                        const GyroAlignment& gyro) {
  std::vector<double> errors;
  for (const StretchProblem& problem : problems) {
    const Stretch& stretch = problem.stretch();
    if (!stretch.turn) continue;
    StretchProblem(stretch, Exp(ToSeconds(stretch.end - stretch.begin) * stretch.turn->rate), gyro)
        .Linearize(lens, SharedVector::Zero(), errors);
  }
  return errors.empty() ? HUGE_VAL : Median(std::move(errors));
}

}  // namespace

LensFit FitLens(std::span<const Stretch> stretches, const GyroAlignment& gyro,
                const CameraIntrinsics& intrinsics, std::size_t most) {
  const std::vector<StretchProblem> problems = ChooseStretches(stretches, gyro, most);
  if (problems.size() < kFewestLensStretches) return {};
  const WarpedLens lens(intrinsics);
  LensFit fit = SolveLens(lens, problems, Freedom::kLens).fit;
  const bool is_near = fit.fits && fit.error < kPerspectiveDoubt + 3 * fit.error_sigma;
  if (is_near || MedianAngle(problems) < 10 * kWorstTurnNoise) return fit;
  const LensFit scaled = SolveLens(lens, problems, Freedom::kLensAndGyroScale).fit;
  return scaled.fits && scaled.gyro_scale ? scaled : fit;
}

bool FitsAsCalibrated(std::span<const Stretch> stretches, const GyroAlignment& gyro,
                      std::size_t most, const LensFit& best, const ImuRecord& imu,
                      const RigCamera& camera) {
  const std::vector<StretchProblem> chosen = ChooseStretches(stretches, gyro, most);
  const WarpedLens lens(camera.intrinsics);
  const double pixel_limit =
      std::min(1.15 * best.pixel_error, 1.5 * ErrorWithoutGyro(lens, chosen, gyro)) +
      0.02 * kLeastPixelSigma;
  return std::ranges::any_of(
      LikelyBiases(stretches, imu, camera), [&](const Eigen::Vector3d& bias) {
        const GyroAlignment given(imu, {.bias = bias}, camera.imu_from_camera);
        std::vector<StretchProblem> problems =
            Restated(chosen, given, 1 / lens.calibrated().FocalLength());
        if (2 * problems.size() < kFewestLensStretches) return false;
        const LensSolution near = SolveLens(lens, std::move(problems), Freedom::kLittle);
        return IsMild(near) && near.fit.fits && near.fit.pixel_error < pixel_limit &&
               near.fit.turn_error < 1.5 * best.turn_error + kTurnSigma;
      });
}

}  // namespace marvio
