#include "marvio/estimator/window/window.h"

#include <ceres/loss_function.h>

#include <stdexcept>
#include <utility>

#include "marvio/estimator/window/track_drift.h"

namespace marvio {
namespace {

Block UnusedBlock(BlockId id) {
  Block block(id, std::array{0.0}, 0);
  block.set_constant(true);
  return block;
}

}  // namespace

Window::Window(CalibrationStates calibration, const SensorNoise& noise, const VisionOptions& vision)
    : calibration_(std::move(calibration)),
      origin_(kOriginId, std::array<double, kGaugeSize>{}, 0),
      geo_(UnusedBlock(kGeoId)),
      wheels_(UnusedBlock(kWheelsId)),
      noise_(noise),
      vision_loss_(std::make_shared<ceres::CauchyLoss>(vision.robust_scale)),
      typical_inverse_depth_(1 / vision.scene_depth) {}

const Frame* Window::FindFrame(FrameId id) const {
  const auto frame = std::ranges::lower_bound(frames_, id, {}, &Frame::id);
  return frame != frames_.end() && frame->id == id ? &*frame : nullptr;
}

const Frame& Window::FrameOf(FrameId id) const {
  if (const Frame* frame = FindFrame(id)) return *frame;
  throw std::logic_error("frame " + std::to_string(id) + " is not in the window");
}

const Block& Window::BlockOf(BlockId id) const {
  switch (id.kind) {
    case kLandmarkBlock:
      return landmarks_.at(id.index).block;
    case kOriginBlock:
      return origin_;
    case kGeoBlock:
      return geo_;
    case kWheelsBlock:
      return wheels_;
    case kMotionBlock:
      return FrameOf(id.index).motion;
    case kPoseBlock:
      return FrameOf(id.index).pose;
    default:
      return calibration_.BlockOf(id);
  }
}

Block& Window::BlockOf(BlockId id) { return const_cast<Block&>(std::as_const(*this).BlockOf(id)); }

BlockLookup Window::Lookup() const {
  return [this](BlockId id) -> const Block& { return BlockOf(id); };
}

const Landmark* Window::LandmarkOf(TrackId track) const {
  const auto link = landmark_of_track_.find(track);
  return link != landmark_of_track_.end() ? &landmarks_.at(link->second) : nullptr;
}

std::vector<BlockId> Window::StateIds() const {
  std::vector<BlockId> ids = {origin_.id()};
  for (const Block& block : calibration_.blocks()) ids.push_back(block.id());
  for (const Frame& frame : frames_) ids.insert(ids.end(), {frame.pose.id(), frame.motion.id()});
  for (const Block* block : {&geo_, &wheels_}) {
    if (!block->constant()) ids.push_back(block->id());
  }
  return ids;
}

void Window::Move(const Layout& layout, const Eigen::VectorXd& step) {
  for (const Layout::Slot& slot : layout.slots()) BlockOf(slot.id).Move(&step[slot.offset]);
}

double Window::LatenessOf(const Frame& frame) const {
  const FrameTiming& timing = frame.timing;
  return timing.held_lateness.value_or(calibration_.TimeOffsetAt(timing.age, timing.jitter) -
                                       timing.time_offset);
}

ExposureLag Window::LagOf(const Frame& frame) const {
  return {LatenessOf(frame), frame.timing.rates.velocity};
}

void Window::RefreshRates(Frame& frame) const {
  const NavState state = frame.State();
  frame.timing.rates.velocity = state.world_from_imu.conjugate() * state.velocity;
  frame.timing.rates.angular_velocity =
      calibration_.imu_scale().gyro * (frame.gyro - state.gyro_bias);
}

void Window::Refresh() {
  constexpr double kStaleLateness = 0.002;  // s
  const ImuScale scale = calibration_.imu_scale();
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    Frame& frame = frames_[i];
    if (frame.imu) {
      const NavState before = frames_[i - 1].State();
      if (frame.imu->IsStale(before, scale) || frame.imu->noise() != noise_.imu) {
        frame.imu =
            std::make_shared<Preintegration>(frame.imu->Reintegrated(noise_.imu, before, scale));
      }
    }
    const double lateness = LatenessOf(frame);
    const bool has_samples = i + 1 < frames_.size() && (frame.imu || lateness > 0);
    if (has_samples && std::abs(lateness - frame.fitted_lateness) > kStaleLateness) {
      frame.FitGyro(frames_[i + 1].imu->steps(), lateness);
    }
    // The new rates miss nothing of the velocity, so the position gives back what it had taken up.
    NavState state = frame.State();
    state.position -= LagOf(frame).Excess(state);
    frame.SetState(state);
    RefreshRates(frame);
  }
}

void Window::ReplaceNewestImu(Preintegration imu) {
  frames_.back().imu = std::make_shared<Preintegration>(std::move(imu));
}

bool Window::ReopenTimeOffset(double sigma) {
  constexpr BlockId kOffset{kTimeOffsetBlock, 0};
  if (!prior() || calibration_.layout().Find(kOffset) == nullptr) return false;
  for (std::size_t i = 0; i + 1 < frames_.size(); ++i) {
    frames_[i].timing.held_lateness = LatenessOf(frames_[i]);
  }
  prior_.gaussian =
      std::make_shared<Prior>(prior()->Diffused(kOffset, Eigen::VectorXd::Constant(1, sigma)));
  calibration_.LoosenTimeOffset(sigma);
  return true;
}

void Window::AddFrame(Frame frame) {
  frame.FitGyro({}, 0);
  RefreshRates(frame);
  if (frames_.empty()) {
    frame.imu = nullptr;
  } else {
    frames_.back().FitGyro(frame.imu->steps(), LatenessOf(frames_.back()));
  }
  frames_.push_back(std::move(frame));
}

void Window::AddObservations(std::span<const Observation> observations) {
  frames_.back().observations += static_cast<int>(observations.size());
  for (const Observation& observation : observations) {
    const auto [link, is_new] = landmark_of_track_.try_emplace(observation.track, next_landmark_);
    Landmark& landmark = landmarks_[link->second];
    if (is_new) {
      landmark.track = observation.track;
      landmark.block = Block({kLandmarkBlock, next_landmark_++},
                             std::array<double, kLandmarkSize>{}, kLandmarkSize);
      landmark.observations.reserve(frames_.size() * calibration_.camera_count() + 1);
    }
    landmark.observations.emplace_back(observation).frame = frames_.back().id;
    DiscountLastingErrors(*this, landmark);
  }
}

void Window::AddConstraint(Measurement constraint) {
  for (Frame& frame : frames_) {
    frame.at_rest |= constraint.id.kind == FactorKind::kRest && constraint.id.frame == frame.id;
  }
  constraints_.push_back(std::move(constraint));
}

void Window::EditLandmarks(const std::function<void(Landmark&)>& edit) {
  for (auto entry = landmarks_.begin(); entry != landmarks_.end();) {
    Landmark& landmark = entry->second;
    edit(landmark);
    const bool is_empty = landmark.observations.empty() && !landmark.in_prior;
    if (is_empty || landmark.rejected) EndTrack(landmark);
    entry = is_empty ? landmarks_.erase(entry) : std::next(entry);
  }
}

void Window::EndTrack(const Landmark& landmark) {
  const auto link = landmark_of_track_.find(landmark.track);
  if (link != landmark_of_track_.end() && link->second == landmark.block.id().index) {
    landmark_of_track_.erase(link);
  }
}

void Window::DropObservations(FrameId frame) {
  EditLandmarks([frame](Landmark& landmark) {
    std::erase_if(landmark.observations,
                  [frame](const Observation& observation) { return observation.frame == frame; });
  });
}

void Window::DropConstraints(FactorKind kind) {
  std::erase_if(constraints_, [kind](const Measurement& each) { return each.id.kind == kind; });
}

void Window::DropFrame(std::size_t index) {
  Frame& frame = frames_[index];
  Frame& next = frames_[index + 1];
  if (frame.observations > 0) DropObservations(frame.id);
  std::erase_if(constraints_, [&](const Measurement& other) { return other.Touches(frame); });
  auto joined = std::make_shared<Preintegration>(*frame.imu);
  joined->Integrate(next.imu->steps());
  next.imu = std::move(joined);
  frame.passed.push_back(frame.stamp);
  next.passed.insert(next.passed.begin(), frame.passed.begin(), frame.passed.end());
  frames_.erase(frames_.begin() + static_cast<std::ptrdiff_t>(index));
}

void Window::DropOldestFrame() {
  const Frame& oldest = frames_.front();
  DropObservations(oldest.id);
  std::erase_if(constraints_, [&](const Measurement& other) { return other.Touches(oldest); });
  std::erase_if(prior_.absorbed, [&](const MeasurementId& id) { return id.frame <= oldest.id; });
  frames_.pop_front();
  frames_.front().imu = nullptr;
}

void Window::SetPrior(WindowPrior prior) {
  prior_ = std::move(prior);
  EditLandmarks([&layout = prior_.gaussian->layout()](Landmark& landmark) {
    landmark.in_prior = layout.Find(landmark.block.id()) != nullptr;
  });
}

MarginalizationRecord Window::OldestWith(std::span<const LandmarkId> kept,
                                         std::span<const LandmarkId> marginalized) const {
  const Frame& oldest = frames_.front();
  MarginalizationRecord record{oldest, frames_[1].imu, {}, {}, {}, prior_};
  std::ranges::copy_if(constraints_, std::back_inserter(record.constraints),
                       [&](const Measurement& constraint) { return constraint.Touches(oldest); });
  record.kept.reserve(kept.size());
  for (const LandmarkId id : kept) {
    std::erase_if(record.kept.emplace_back(landmarks_.at(id)).observations,
                  [&](const Observation& observation) { return observation.frame != oldest.id; });
  }
  for (const LandmarkId id : marginalized) record.marginalized.push_back(landmarks_.at(id));
  return record;
}

void Window::Replace(const MarginalizationRecord& record, WindowPrior prior) {
  for (const Landmark& landmark : record.marginalized) {
    EndTrack(landmark);
    CountAtFirstFrame(landmark, 1);
    landmarks_.erase(landmark.block.id().index);
  }
  SetPrior(std::move(prior));
  DropOldestFrame();
}

void Window::Restore(const MarginalizationRecord& record) {
  frames_.front().imu = record.imu;
  frames_.push_front(record.frame);
  constraints_.insert(constraints_.begin(), record.constraints.begin(), record.constraints.end());
  for (const Landmark& landmark : record.kept) RestoreLandmark(landmark);
  for (const Landmark& landmark : record.marginalized) {
    RestoreLandmark(landmark);
    CountAtFirstFrame(landmark, -1);
  }

  WindowPrior prior = record.prior;
  const Layout present = prior.gaussian->layout().Select([&](BlockId id) {
    return (id.kind != kPoseBlock && id.kind != kMotionBlock) || FindFrame(id.index) != nullptr;
  });
  if (present.dimension() < prior.gaussian->layout().dimension()) {
    prior.gaussian = std::make_shared<Prior>(prior.gaussian->Marginal(present));
  }
  SetPrior(std::move(prior));
}

// The oldest frame leaves with the landmark, and so keeps no count.
void Window::CountAtFirstFrame(const Landmark& ended, int change) {
  if (ended.observations.empty()) return;
  const auto first = std::ranges::find(frames_, ended.observations.front().frame, &Frame::id);
  if (first != frames_.begin() && first != frames_.end()) first->ended_tracks += change;
}

void Window::RestoreLandmark(const Landmark& part) {
  const auto [entry, is_new] = landmarks_.try_emplace(part.block.id().index, part);
  std::vector<Observation>& all = entry->second.observations;
  if (!is_new) all.insert(all.begin(), part.observations.begin(), part.observations.end());
  std::erase_if(all, [&](const Observation& seen) { return FindFrame(seen.frame) == nullptr; });
}

}  // namespace marvio
