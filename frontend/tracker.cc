#include "marvio/frontend/tracker.h"

#include <algorithm>
#include <stdexcept>

#include "marvio/frontend/epipolar.h"
#include "marvio/frontend/follow.h"
#include "marvio/frontend/recruiter.h"
#include "marvio/frontend/sighting.h"
#include "marvio/frontend/stereo.h"

namespace marvio {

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
    if (images.size() != views_.size()) {
      throw std::invalid_argument("a frame needs one image, possibly empty, for each camera");
    }
    steady_from_imu_ = (steady_from_imu_ * previous_from_current).normalized();
    seconds_since_image_ += seconds;
    for (View& view : views_) view.Show(images[view.index()], steady_from_imu_);
    observations_.clear();
    const auto lead =
        std::ranges::find_if(views_, [](const View& view) { return !view.image().empty(); });
    keyframe_possible_ = lead != views_.end();
    if (!keyframe_possible_) return observations_;

    Advance(*lead);
    for (const Feature& feature : features_) {
      if (feature.visible) Observe(feature.id, *lead, feature.pixel, feature.weight);
    }
    return observations_;
  }

  const std::vector<FeatureObservation>& CompleteKeyframe() {
    if (!std::exchange(keyframe_possible_, false)) return observations_;
    const View& lead = views_[lead_];
    const float noise = EstimateNoise(lead.image());
    for (Feature& feature : features_) {
      if (!feature.ended) Confirm(feature, noise);
    }
    EndEpipolarOutliers();
    std::erase_if(features_, [](const Feature& feature) { return feature.ended; });
    recruiter_.Replenish(lead, noise, features_);
    ObserveKeyframe();
    return observations_;
  }

  void Drop(std::span<const TrackId> tracks) {
    for (const TrackId id : tracks) {
      const auto feature = std::ranges::lower_bound(features_, id, {}, &Feature::id);
      if (feature != features_.end() && feature->id == id) feature->End();
    }
  }

 private:
  void Advance(View& lead) {
    View& previous_lead = views_[std::exchange(lead_, lead.index())];
    const double seconds = std::exchange(seconds_since_image_, 0);
    previous_lead.SwapPyramid(previous_pyramid_);
    lead.BuildPyramid();
    FollowFeatures(previous_pyramid_, lead, lead.BaselineFrom(previous_lead), seconds, features_);
    for (Feature& feature : features_) feature.seconds_unconfirmed += seconds;
  }

  // Aligns a feature to its anchor. That may also find a lost one again.
  void Confirm(Feature& feature, float noise) {
    const View& lead = views_[lead_];
    const PatchWarp guess{feature.pixel, lead.Shape(feature.bearing, feature.axes)};
    const std::optional<Sighting> sighting = Sight(feature.anchor, lead, guess, noise);
    feature.visible = sighting.has_value();
    if (!sighting) {
      feature.keyframe_bearing.reset();
      if (feature.seconds_unconfirmed > options_.max_lost_time) feature.End();
      return;
    }
    feature.seconds_unconfirmed = 0;
    feature.pixel = sighting->warp.centre;
    feature.bearing = sighting->bearing;
    feature.weight = sighting->weight;
    Eigen::Matrix2f shape = sighting->warp.shape;
    if (IsWorn(shape)) {
      if (const auto anchor = AnchorPatch::Cut(lead.image(), feature.pixel)) {
        feature.anchor = *anchor;
        feature.stereo_shape = shape * feature.stereo_shape * shape.inverse();
        shape.setIdentity();
      }
    }
    feature.axes = lead.Axes(feature.bearing, shape);
  }

  void EndEpipolarOutliers() {
    const auto pair_of = [](const Feature& feature) -> std::optional<BearingPair> {
      if (!feature.visible || !feature.keyframe_bearing) return std::nullopt;
      return BearingPair{feature.keyframe_bearing->cast<float>(), feature.bearing.cast<float>()};
    };
    pairs_.clear();
    for (const Feature& feature : features_) {
      if (const auto pair = pair_of(feature)) pairs_.push_back(*pair);
    }
    epipolar_.Fit(pairs_, options_.epipolar_tolerance / views_[lead_].focal_length());
    for (Feature& feature : features_) {
      if (const auto pair = pair_of(feature); pair && !epipolar_.Accepts(*pair)) feature.End();
      if (feature.visible) feature.keyframe_bearing = feature.bearing;
    }
  }

  void ObserveKeyframe() {
    const View& lead = views_[lead_];
    View& other = views_.back();
    std::optional<StereoMatcher> matcher;
    if (&other != &lead && !other.image().empty()) {
      other.BuildPyramid();
      matcher.emplace(lead, other, options_);
    }
    observations_.clear();
    for (Feature& feature : features_) {
      if (!feature.visible) continue;
      Observe(feature.id, lead, feature.pixel, feature.weight);
      if (const auto sighting = matcher ? matcher->Match(feature) : std::nullopt) {
        Observe(feature.id, other, sighting->warp.centre, sighting->weight);
      }
    }
  }

  void Observe(TrackId id, const View& view, const Eigen::Vector2f& pixel,
               const Eigen::Matrix2f& weight) {
    observations_.push_back({id, view.index(), pixel.cast<double>(), weight.cast<double>()});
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
