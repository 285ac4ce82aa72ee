#include "marvio/frontend/tracking/follow.h"

#include <algorithm>

#include "marvio/frontend/tracking/flow.h"

namespace marvio {
namespace {

using Eigen::Vector3d;

constexpr int kNearLevel = 2;  // reaches as far as a prediction from the last velocity errs
constexpr int kFarLevel = 5;
// Pixels from the prediction, which is well within the finest level's reach.
constexpr float kOnCourse = 1.5F;

struct ApparentMotion {
  Vector3d velocity;
  double inverse_distance;
};

// The motion of `source`, which is the feature itself or a neighbour, but with the feature's own
// distance if that is known.
ApparentMotion ExpectedMotion(const Feature& feature, const Feature& source) {
  return {source.velocity.value_or(Vector3d::Zero()),
          feature.inverse_distance.value_or(source.inverse_distance.value_or(0))};
}

// The frame-to-frame step, shared by all features.
struct FrameStep {
  const Pyramid& previous;
  const CameraImage& camera;
  Vector3d baseline;
  double seconds;

  [[nodiscard]] Vector3d Predict(const Feature& feature, const ApparentMotion& motion) const {
    return (feature.bearing + seconds * motion.velocity - motion.inverse_distance * baseline)
        .normalized();
  }

  // In smooth motion the finest level alone will do, and takes half the time.
  std::optional<Eigen::Vector2f> Find(Feature& feature, const Eigen::Vector2f& guess,
                                      int start_level) const {
    std::optional<Eigen::Vector2f> pixel;
    const auto search_from = [&](int level) {
      pixel = FollowPatch(previous, feature.pixel, camera.pyramid(), guess, level);
      feature.on_course = pixel && (*pixel - guess).norm() < kOnCourse;
    };
    if (feature.on_course) search_from(1);
    if (!feature.on_course) search_from(start_level);
    return pixel;
  }

  bool Follow(Feature& feature, const ApparentMotion& motion, int start_level) const {
    const Vector3d predicted = Predict(feature, motion);
    const std::optional<Eigen::Vector2f> guess = camera.Pixel(predicted);
    if (!guess) return false;
    const std::optional<Eigen::Vector2f> pixel = Find(feature, *guess, start_level);
    if (!pixel) return false;
    const std::optional<Vector3d> bearing =
        feature.on_course ? camera.BearingNear(*pixel, predicted) : camera.Bearing(*pixel);
    if (!bearing) return false;
    UpdateMotion(feature, motion, *bearing - predicted);
    feature.pixel = *pixel;
    feature.bearing = *bearing;
    return true;
  }

  // Explains the innovation, which is the measured bearing less the predicted one, by a change of
  // velocity. After a change of camera an unknown distance is the likelier cause.
  void UpdateMotion(Feature& feature, const ApparentMotion& motion,
                    const Vector3d& innovation) const {
    feature.velocity = motion.velocity;
    if (!baseline.isZero() && !feature.inverse_distance) {
      feature.inverse_distance = std::max(
          0.0, motion.inverse_distance - innovation.dot(baseline) / baseline.squaredNorm());
    } else if (seconds > 0) {
      feature.velocity = motion.velocity + innovation / seconds;
    }
  }

  void Extrapolate(Feature& feature, const ApparentMotion& motion) const {
    if (feature.visible()) feature.status = FeatureStatus::kLost;
    feature.bearing = Predict(feature, motion);
    const std::optional<Eigen::Vector2f> pixel = camera.Pixel(feature.bearing);
    feature.pixel = pixel.value_or(feature.pixel);
    if (!pixel) feature.status = FeatureStatus::kEnded;
  }
};

// Features with their bearings side by side, which is far less memory to search.
class Neighbours {
 public:
  explicit Neighbours(std::size_t most) : bearings_(most, 3) { features_.reserve(most); }

  void Add(const Feature& feature) {
    bearings_.row(std::ssize(features_)) = feature.bearing;
    features_.push_back(&feature);
  }

  // Null if there are none.
  [[nodiscard]] const Feature* Nearest(const Feature& feature) const {
    if (features_.empty()) return nullptr;
    Eigen::Index nearest = 0;
    bearings_.topRows(std::ssize(features_)).lazyProduct(feature.bearing).maxCoeff(&nearest);
    return features_[nearest];
  }

 private:
  Eigen::MatrixX3d bearings_;
  std::vector<const Feature*> features_;
};

}  // namespace

void FollowFeatures(const Pyramid& previous, const CameraImage& camera, const Vector3d& baseline,
                    double seconds, std::span<Feature> features) {
  const FrameStep step{previous, camera, baseline, seconds};
  Neighbours followed(features.size());
  // Most features are found where their last velocity predicts.
  for (Feature& feature : features) {
    feature.followed = !feature.ended() && feature.velocity &&
                       step.Follow(feature, ExpectedMotion(feature, feature), kNearLevel);
    if (feature.followed) followed.Add(feature);
  }
  // The others try the velocity of their nearest neighbour that was found, and then a wide search.
  for (Feature& feature : features) {
    if (feature.followed || feature.ended()) continue;
    const Feature* neighbour = followed.Nearest(feature);
    const ApparentMotion motion =
        ExpectedMotion(feature, neighbour != nullptr ? *neighbour : feature);
    feature.followed = (neighbour != nullptr && step.Follow(feature, motion, kNearLevel + 1)) ||
                       (feature.visible() && step.Follow(feature, motion, kFarLevel));
    if (feature.followed) {
      followed.Add(feature);
    } else {
      step.Extrapolate(feature, motion);
    }
  }
}

void FollowCheckpoint::Save(std::span<const Feature> features) {
  saved_.clear();
  for (const Feature& feature : features) {
    saved_.push_back({feature.status, feature.pixel, feature.bearing, feature.velocity,
                      feature.inverse_distance});
  }
}

void FollowCheckpoint::Restore(std::span<Feature> features) const {
  for (std::size_t i = 0; i < features.size(); ++i) {
    features[i].status = saved_[i].status;
    features[i].pixel = saved_[i].pixel;
    features[i].bearing = saved_[i].bearing;
    features[i].velocity = saved_[i].velocity;
    features[i].inverse_distance = saved_[i].inverse_distance;
  }
}

}  // namespace marvio
