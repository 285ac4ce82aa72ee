#include "marvio/frontend/tracker.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "marvio/frontend/epipolar.h"
#include "marvio/frontend/follow.h"
#include "marvio/frontend/recruiter.h"
#include "marvio/frontend/sighting.h"
#include "marvio/frontend/stereo.h"

namespace marvio {
namespace {

constexpr float kStrayRate = 0.3F;  // the weight of the newest keyframe in Feature::stray
constexpr double kRejectedSeconds = 1.0;

}  // namespace

class Tracker::Impl {
 public:
  Impl(const std::vector<RigCamera>& cameras, const TrackerOptions& options)
      : options_(options), recruiter_(options.max_features) {
    if (cameras.empty() || cameras.size() > kMaxCameras) {
      throw std::invalid_argument("the tracker needs one or two cameras");
    }
    for (const RigCamera& camera : cameras) views_.emplace_back(std::ssize(views_), camera);
    features_.reserve(2 * options.max_features);
  }

  const std::vector<FeatureObservation>& Track(std::span<const cv::Mat> images,
                                               const Eigen::Quaterniond& previous_from_current,
                                               double seconds) {
    Check(images);
    if (!std::isnormal(previous_from_current.norm()) || !std::isfinite(seconds) || seconds < 0) {
      throw std::invalid_argument(
          "a frame needs a finite rotation and a time that does not go back");
    }
    steady_from_imu_ = (steady_from_imu_ * previous_from_current).normalized();
    seconds_since_image_ += seconds;
    for (View& view : views_) view.Show(images[view.index()], steady_from_imu_);
    observations_.clear();
    const auto lead =
        std::ranges::find_if(views_, [](const View& view) { return view.has_image(); });
    keyframe_possible_ = lead != views_.end();
    if (!keyframe_possible_) return observations_;

    Advance(*lead);
    for (const Feature& feature : features_) {
      if (feature.visible()) Observe(feature, *lead, feature.pixel, feature.covariance);
    }
    return observations_;
  }

  const std::vector<FeatureObservation>& CompleteKeyframe() {
    if (!std::exchange(keyframe_possible_, false)) return observations_;
    View& lead = views_[lead_];
    lead.Smooth();
    ConfirmFeatures();
    RejectEpipolarOutliers();
    recruiter_.Replenish(lead, features_);
    ObserveKeyframe();
    return observations_;
  }

  void Drop(std::span<const TrackId> tracks) {
    for (const TrackId id : tracks) {
      const auto feature = std::ranges::lower_bound(features_, id, {}, &Feature::id);
      if (feature != features_.end() && feature->id == id && !feature->ended()) {
        feature->status = FeatureStatus::kRejected;
      }
    }
  }

  void Check(std::span<const cv::Mat> images) const {
    if (images.size() != views_.size()) {
      throw std::invalid_argument("a frame needs one image, possibly empty, for each camera");
    }
    for (const View& view : views_) view.Check(images[view.index()]);
  }

 private:
  void Advance(View& lead) {
    View& previous_lead = views_[std::exchange(lead_, lead.index())];
    const double seconds = std::exchange(seconds_since_image_, 0);
    previous_lead.SwapPyramid(previous_pyramid_);
    lead.BuildPyramid();
    FollowFeatures(previous_pyramid_, lead, lead.BaselineFrom(previous_lead), seconds, features_);
    for (Feature& feature : features_) {
      feature.seconds_unconfirmed += seconds;
      if (&lead != &previous_lead) feature.ChangeLead();
    }
  }

  void ConfirmFeatures() {
    for (Feature& feature : features_) {
      if (feature.visible() || feature.status == FeatureStatus::kLost) {
        feature.Confirm(views_[lead_]);
      }
      const double patience =
          feature.status == FeatureStatus::kRejected ? kRejectedSeconds : options_.max_lost_time;
      if (feature.seconds_unconfirmed > patience) feature.status = FeatureStatus::kEnded;
    }
    std::erase_if(features_, [](const Feature& feature) { return feature.ended(); });
  }

  void RejectEpipolarOutliers() {
    const auto pair_of = [](const Feature& feature) -> std::optional<BearingPair> {
      if (!feature.visible() || !feature.keyframe_bearing) return std::nullopt;
      return BearingPair{feature.keyframe_bearing->cast<float>(), feature.bearing.cast<float>()};
    };
    pairs_.clear();
    for (const Feature& feature : features_) {
      if (const auto pair = pair_of(feature)) pairs_.push_back(*pair);
    }
    epipolar_.Fit(pairs_, options_.epipolar_tolerance / views_[lead_].focal_length());
    for (Feature& feature : features_) {
      if (const auto pair = pair_of(feature)) {
        const float error = epipolar_.Error(*pair);
        const float pixels = error * views_[lead_].focal_length();
        feature.stray += kStrayRate * (pixels * pixels - feature.stray);
        if (error > epipolar_.threshold()) feature.status = FeatureStatus::kRejected;
      }
      if (feature.visible()) feature.keyframe_bearing = feature.bearing;
    }
  }

  void ObserveKeyframe() {
    const View& lead = views_[lead_];
    View& other = views_.back();
    std::optional<StereoMatcher> matcher;
    if (&other != &lead && other.has_image()) {
      other.BuildPyramid();
      other.Smooth();
      matcher.emplace(lead, other, options_);
    }
    observations_.clear();
    for (Feature& feature : features_) {
      if (!feature.visible()) continue;
      Observe(feature, lead, feature.pixel, feature.covariance);
      if (const auto sighting = matcher ? matcher->Match(feature) : std::nullopt) {
        Observe(feature, other, sighting->warp.centre, sighting->covariance);
      }
    }
  }

  void Observe(const Feature& feature, const View& view, const Eigen::Vector2f& pixel,
               const Eigen::Matrix2f& covariance) {
    observations_.push_back({feature.id, view.index(), pixel.cast<double>(),
                             Weight(covariance, feature.stray).cast<double>()});
  }

  TrackerOptions options_;
  std::vector<View> views_;
  int lead_ = 0;
  Pyramid previous_pyramid_;
  Eigen::Quaterniond steady_from_imu_ = Eigen::Quaterniond::Identity();
  double seconds_since_image_ = 0;
  bool keyframe_possible_ = false;

  std::vector<Feature> features_;  // by id, so the oldest first
  Recruiter recruiter_;
  EpipolarCheck epipolar_;
  std::vector<BearingPair> pairs_;
  std::vector<FeatureObservation> observations_;
};

Tracker::Tracker(const std::vector<RigCamera>& cameras, const TrackerOptions& options)
    : impl_(std::make_unique<Impl>(cameras, options)) {}

Tracker::~Tracker() = default;

void Tracker::Check(std::span<const cv::Mat> images) const { impl_->Check(images); }

const std::vector<FeatureObservation>& Tracker::Track(
    std::span<const cv::Mat> images, const Eigen::Quaterniond& previous_from_current,
    double seconds) {
  return impl_->Track(images, previous_from_current, seconds);
}

const std::vector<FeatureObservation>& Tracker::CompleteKeyframe() {
  return impl_->CompleteKeyframe();
}

void Tracker::Drop(std::span<const TrackId> tracks) { impl_->Drop(tracks); }

}  // namespace marvio
