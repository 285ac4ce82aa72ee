#pragma once

#include <span>
#include <string>
#include <vector>

#include "marvio/frontend/feature_observation.h"
#include "marvio/frontend/rig.h"

namespace marvio {

// How many of the first camera's features were found in the second.
struct StereoMatches {
  int features = 0;
  int matches = 0;

  void Add(std::span<const FeatureObservation> observations);
  [[nodiscard]] double Fraction() const { return features == 0 ? 0 : 1.0 * matches / features; }
  // A pair whose calibration is out finds far fewer.
  [[nodiscard]] bool ConfirmsThePair() const { return Fraction() > 0.3; }
};

// Why a recording of features gets no StereoCheck.
inline constexpr const char* kStereoCheckNeedsImages =
    "the check for swapped cameras or a wrong stereo calibration needs images, and was not made";

// Finds cameras that are swapped, by matching pairs of images both ways round.
class StereoCheck {
 public:
  explicit StereoCheck(std::vector<RigCamera> cameras) : cameras_(std::move(cameras)) {}

  // Does nothing unless there are two images.
  void Try(std::span<const cv::Mat> images);

  [[nodiscard]] const StereoMatches& as_given() const { return as_given_; }

  // Throws InputError, in the name of `place`, if they match far better when swapped.
  void ThrowIfSwapped(const std::string& place) const;

 private:
  std::vector<RigCamera> cameras_;
  StereoMatches as_given_;
  StereoMatches swapped_;
};

}  // namespace marvio
