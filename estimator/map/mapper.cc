#include "marvio/estimator/map/mapper.h"

#include "marvio/estimator/map/refinement.h"

namespace marvio {

Mapper::Mapper(const Calibration& calibration, const OdometryOptions& options, Map map)
    : options_(options), map_(std::move(map)), localizer_(map_.keyframes.empty()) {
  log_.given_cameras = calibration.cameras;
}

MapUpdate Mapper::Add(const KeyframeRecord& record) {
  Take(record.news);
  calibration_ = record.window.calibration();
  for (RunKeyframe& keyframe : window_.Update(record.window)) Retire(std::move(keyframe));
  health_ = record.health;

  RunKeyframe& newest = window_.newest();
  const StateMatrix& covariance = record.estimate.covariance;
  newest.image_stamp = record.image_stamp;
  newest.image = record.image;
  newest.odometry_drift = {covariance.block<3, 3>(kPosition, kPosition).trace(),
                           covariance(kRotation + 2, kRotation + 2)};
  newest.tilt_variance = covariance.block<2, 2>(kRotation, kRotation).trace() / 2;
  const Localizer::Outcome outcome = localizer_.Locate(record, newest, map_);
  newest.placement = outcome.placement;

  MapUpdate update{.image_stamp = record.image_stamp,
                   .map_from_odometry = std::nullopt,
                   .loop = outcome.loop,
                   .keyframes = static_cast<int>(map_.keyframes.size()),
                   .landmarks = static_cast<int>(map_.landmarks.size())};
  if (outcome.placement) {
    update.map_from_odometry = outcome.placement->anchor.MapFromOdometry(map_);
    update.matches = static_cast<int>(outcome.placement->matches.size());
  }
  return update;
}

void Mapper::Take(const OdometryNews& news) {
  // A window that was given up may be wrong in any of its frames. And all that came before a
  // realignment was measured with a clock or a rotation that was far off.
  if (news.restarted || news.realigned) window_.TakeAll();
  if (news.realigned) log_.keyframes.clear();
  for (const RecoveredFactors& factors : news.recovered) builder_.Add(factors);
  if (options_.map.refine) log_.frames.append_range(news.frames);
}

void Mapper::Retire(RunKeyframe keyframe) {
  // A keyframe that leaves while the scale is open would give the map a wrong one.
  if (health_ != Health::kTracking) keyframe.image.release();
  builder_.Offer(keyframe, calibration_.value(), map_);
  if (!options_.map.refine) return;
  keyframe.image.release();
  log_.keyframes.push_back(std::make_shared<const RunKeyframe>(std::move(keyframe)));
}

void Mapper::Finish(const OdometryNews& news) {
  Take(news);
  for (RunKeyframe& keyframe : window_.TakeAll()) Retire(std::move(keyframe));
}

std::vector<NavState> Mapper::Refine(const std::function<bool(int, int)>& progress) {
  if (!calibration_) return {};
  return RefineRun(log_, *calibration_, options_, progress, map_);
}

}  // namespace marvio
