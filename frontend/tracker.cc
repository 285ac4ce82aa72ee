#include "marvio/frontend/tracker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "marvio/frontend/detection/feature_detector.h"
#include "marvio/frontend/detection/lead_selector.h"
#include "marvio/frontend/stereo/stereo_matcher.h"
#include "marvio/frontend/tracking/epipolar.h"
#include "marvio/frontend/tracking/follow.h"
#include "marvio/frontend/tracking/patch_match.h"

namespace marvio {
namespace {

// The weight of the newest keyframe in Feature::epipolar_variance.
constexpr float kEpipolarVarianceRate = 0.3F;
constexpr double kRejectedSeconds = 1.0;  // for which a rejected feature blocks its spot
constexpr int kEnoughFeatures = 20;       // a camera that keeps this many is not blind
constexpr int kFarMore = 3;  // a ratio that two cameras on one scene do not reach by chance

}  // namespace

class Tracker::Impl {
 public:
  Impl(const std::vector<RigCamera>& cameras, const TrackerOptions& options)
      : options_(options),
        enough_(std::min(kEnoughFeatures, options.max_features / 2)),
        confirmed_(enough_),
        detector_(options.max_features) {
    if (cameras.empty() || cameras.size() > kMaxCameras) {
      throw std::invalid_argument("the tracker needs one or two cameras");
    }
    for (const RigCamera& camera : cameras) cameras_.emplace_back(std::ssize(cameras_), camera);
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
    stabilized_from_imu_ = (stabilized_from_imu_ * previous_from_current).normalized();
    seconds_since_image_ += seconds;
    detector_.Age(seconds);
    for (CameraImage& camera : cameras_) {
      camera.SetImage(images[camera.index()], stabilized_from_imu_);
    }
    observations_.clear();
    CameraImage& candidate =
        cameras_[cameras_[preferred_].has_image() ? preferred_ : cameras_.size() - 1 - preferred_];
    keyframe_possible_ = candidate.has_image();
    if (!keyframe_possible_) return observations_;

    Advance(candidate);
    for (const Feature& feature : features_) {
      if (feature.visible()) Observe(feature, cameras_[lead_], feature.pixel, feature.covariance);
    }
    return observations_;
  }

  const std::vector<FeatureObservation>& CompleteKeyframe() {
    if (!std::exchange(keyframe_possible_, false)) return observations_;
    CameraImage& lead = cameras_[lead_];
    lead.Smooth();
    const bool had_features = !features_.empty();
    ConfirmFeatures();
    confirmed_ = had_features ? CountVisible(features_) : enough_;
    RejectEpipolarOutliers();
    detector_.Replenish(lead, features_);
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

  void DropFixed(std::span<const TrackId> tracks) {
    for (const TrackId id : tracks) {
      const auto feature = std::ranges::lower_bound(features_, id, {}, &Feature::id);
      if (feature != features_.end() && feature->id == id && !feature->ended()) {
        feature->status = FeatureStatus::kEnded;
        detector_.Block(lead_, feature->pixel);
      }
    }
  }

  void Check(std::span<const cv::Mat> images) const {
    if (images.size() != cameras_.size()) {
      throw std::invalid_argument("a frame needs one image, possibly empty, for each camera");
    }
    for (const CameraImage& camera : cameras_) camera.Check(images[camera.index()]);
  }

 private:
  // The camera that does not lead, if there is one and it has an image.
  CameraImage* OtherCamera() {
    CameraImage& other = cameras_[cameras_.size() - 1 - lead_];
    return other.index() != lead_ && other.has_image() ? &other : nullptr;
  }

  // Follows the features into the new image of `lead`, and changes the lead if that goes badly.
  void Advance(CameraImage& lead) {
    CameraImage& previous_lead = cameras_[std::exchange(lead_, lead.index())];
    const double seconds = std::exchange(seconds_since_image_, 0);
    previous_lead.SwapPyramid(previous_pyramid_);
    lead.BuildPyramid();
    CameraImage* other = OtherCamera();
    const int visible_before = CountVisible(features_);
    if (other != nullptr) checkpoint_.Save(features_);
    FollowFeatures(previous_pyramid_, lead, lead.BaselineFrom(previous_lead), seconds, features_);

    const int visible = CountVisible(features_);
    const bool probing = other != nullptr && std::min(visible, confirmed_) < enough_;
    if (!probing) std::ranges::for_each(lead_selectors_, &LeadSelector::Reset);
    if (probing || (other != nullptr && IsFarMore(visible_before, visible))) {
      ReconsiderLead(*other, previous_lead, seconds, probing);
    }
    for (Feature& feature : features_) {
      feature.seconds_unconfirmed += seconds;
      if (lead_ != previous_lead.index()) feature.ChangeLead();
    }
  }

  // Called when the lead has just lost most of its features, or has few. The other camera takes
  // over if far more of them can be followed into its image, or if, while `probing`, its
  // LeadSelector finds far more than the lead's. Blur or darkness that both cameras share thus
  // changes nothing.
  void ReconsiderLead(CameraImage& other, const CameraImage& previous_lead, double seconds,
                      bool probing) {
    other.BuildPyramid();
    std::vector<Feature> transferred = features_;
    checkpoint_.Restore(transferred);
    FollowFeatures(previous_pyramid_, other, other.BaselineFrom(previous_lead), seconds,
                   transferred);
    const auto probe = [&](CameraImage& camera) {
      return lead_selectors_[camera.index()].Probe(camera, seconds);
    };
    if (IsFarMore(CountVisible(transferred), CountVisible(features_)) ||
        (probing && IsFarMore(probe(other), probe(cameras_[lead_])))) {
      features_ = std::move(transferred);
      lead_ = preferred_ = other.index();
      confirmed_ = enough_;
      std::ranges::for_each(lead_selectors_, &LeadSelector::Reset);
    }
  }

  [[nodiscard]] bool IsFarMore(int features, int than) const {
    return features >= enough_ && features >= kFarMore * than;
  }

  // Aligns each feature with its template, and ends those that have not matched for too long.
  void ConfirmFeatures() {
    for (Feature& feature : features_) {
      if (feature.visible() || feature.status == FeatureStatus::kLost) {
        feature.Confirm(cameras_[lead_]);
      }
      const double timeout =
          feature.status == FeatureStatus::kRejected ? kRejectedSeconds : options_.max_lost_time;
      if (feature.seconds_unconfirmed > timeout) feature.status = FeatureStatus::kEnded;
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
    epipolar_.Fit(pairs_, options_.epipolar_tolerance / cameras_[lead_].focal_length());
    for (Feature& feature : features_) {
      if (const auto pair = pair_of(feature)) {
        const float error = epipolar_.Error(*pair);
        const float pixels = error * cameras_[lead_].focal_length();
        feature.epipolar_variance +=
            kEpipolarVarianceRate * (pixels * pixels - feature.epipolar_variance);
        if (error > epipolar_.threshold()) feature.status = FeatureStatus::kRejected;
      }
      if (feature.visible()) feature.keyframe_bearing = feature.bearing;
    }
  }

  void ObserveKeyframe() {
    const CameraImage& lead = cameras_[lead_];
    CameraImage* other = OtherCamera();
    std::optional<StereoMatcher> matcher;
    if (other != nullptr) {
      other->BuildPyramid();
      other->Smooth();
      matcher.emplace(lead, *other, options_, features_);
    }
    const int period = RematchPeriod();
    ++keyframes_;
    int tries = 0;
    int matches = 0;
    observations_.clear();
    for (Feature& feature : features_) {
      if (!feature.visible()) continue;
      Observe(feature, lead, feature.pixel, feature.covariance);
      if (!matcher || (feature.is_matched && (feature.id + keyframes_) % period != 0)) continue;
      ++tries;
      const std::optional<PatchMatch> match = matcher->Match(feature);
      feature.is_matched = match.has_value();
      if (match) {
        Observe(feature, *other, match->warp.centre, match->covariance);
        if (other->index() < lead_) std::swap(observations_.back(), observations_.end()[-2]);
        ++matches;
      }
    }
    // The first camera leads again once it sees most of what the second does.
    if (matches >= enough_ && 2 * matches >= tries) preferred_ = 0;
  }

  // A track's later matches mostly repeat its first, errors included, and each costs the estimator
  // as much as the lead's observation. So they are made only once in so many keyframes.
  [[nodiscard]] int RematchPeriod() const {
    const auto matched = std::ranges::count_if(
        features_, [](const Feature& feature) { return feature.visible() && feature.is_matched; });
    return std::max(1, static_cast<int>(std::lround(1.0 * matched / options_.stereo_rematches)));
  }

  void Observe(const Feature& feature, const CameraImage& camera, const Eigen::Vector2f& pixel,
               const Eigen::Matrix2f& covariance) {
    observations_.push_back({feature.id, camera.index(), pixel.cast<double>(),
                             Weight(covariance, feature.epipolar_variance).cast<double>()});
  }

  TrackerOptions options_;
  std::vector<CameraImage> cameras_;
  int lead_ = 0;
  int preferred_ = 0;  // leads whenever it has an image
  int enough_;         // kEnoughFeatures, or fewer if max_features is small
  int confirmed_;      // features that the last keyframe found again; `enough_` if it sought none
  FollowCheckpoint checkpoint_;
  std::array<LeadSelector, kMaxCameras> lead_selectors_;
  Pyramid previous_pyramid_;
  Eigen::Quaterniond stabilized_from_imu_ = Eigen::Quaterniond::Identity();
  double seconds_since_image_ = 0;
  bool keyframe_possible_ = false;
  std::int64_t keyframes_ = 0;

  std::vector<Feature> features_;  // by id, so the oldest first
  FeatureDetector detector_;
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

void Tracker::DropFixed(std::span<const TrackId> tracks) { impl_->DropFixed(tracks); }

}  // namespace marvio
