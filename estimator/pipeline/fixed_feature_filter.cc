#include "marvio/estimator/pipeline/fixed_feature_filter.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace marvio {
namespace {

void Merge(const std::vector<TrackId>& more, std::vector<TrackId>& all) {
  const auto middle = all.insert(all.end(), more.begin(), more.end());
  std::inplace_merge(all.begin(), middle, all.end());
}

}  // namespace

FixedFeatureFilter::FixedFeatureFilter(const std::vector<RigCamera>& cameras) {
  for (const RigCamera& camera : cameras) cameras_.emplace_back(std::ssize(cameras_), camera);
}

void FixedFeatureFilter::Advance(std::span<const ImuStep> steps) {
  for (FixedFeatures& camera : cameras_) camera.Advance(steps);
}

FixedFeatures::Verdict FixedFeatureFilter::Apply(std::vector<FeatureObservation>& features,
                                                 double pixel_noise,
                                                 std::vector<std::string>& warnings) {
  FixedFeatures::Verdict all;
  for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
    const FixedFeatures::Verdict verdict = cameras_[camera].Judge(features, pixel_noise);
    if (verdict.is_blind && !std::exchange(has_warned_[camera], true)) {
      warnings.push_back(fmt::format("cam{} {}", camera, kBlindedByFixedFeatures));
    }
    Merge(verdict.withheld, all.withheld);
    Merge(verdict.found, all.found);
    Merge(verdict.beside_scene, all.beside_scene);
  }
  std::erase_if(features, [&](const FeatureObservation& each) {
    return std::ranges::binary_search(all.withheld, each.track);
  });
  return all;
}

}  // namespace marvio
