#pragma once

#include <opencv2/core/mat.hpp>
#include <span>

#include "marvio/estimator/aiding_input.h"
#include "marvio/frontend/feature_observation.h"

namespace marvio {

// Sees just the input that a LiveOdometry's estimator has accepted, on the estimator's thread.
// SequenceRecorder is one. If a function throws, none is called again.
class InputObserver {
 public:
  virtual ~InputObserver() = default;

  virtual void OnImu(const ImuSample& sample) = 0;
  virtual void OnImages(Nanoseconds stamp, std::span<const cv::Mat> images) = 0;
  virtual void OnFeatures(Nanoseconds stamp, std::span<const FeatureObservation> features) = 0;
  virtual void OnPositionFix(const PositionFix& fix) = 0;
  virtual void OnWheelSpeed(const WheelSpeed& speed) = 0;
};

}  // namespace marvio
