#include "marvio/tools/simulator/faults.h"

#include <algorithm>
#include <map>
#include <utility>

#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

double TrueSeconds(const SimulatedFrame& frame) { return SimulatedSeconds(frame.truth.stamp); }

template <class Change>
FrameFilter ForEachImuSample(Change change) {
  return [change](SimulatedFrame& frame) mutable {
    for (ImuSample& sample : frame.imu) change(sample);
    return true;
  };
}

FrameFilter ClipReadings(Eigen::Vector3d ImuSample::* reading, double range) {
  return ForEachImuSample([=](ImuSample& sample) {
    sample.*reading = (sample.*reading).cwiseMax(-range).cwiseMin(range);
  });
}

bool IsInImage(const CameraIntrinsics& image, const Eigen::Vector2d& pixel) {
  return pixel.minCoeff() >= 0 && pixel.x() <= image.width - 1 && pixel.y() <= image.height - 1;
}

class FixedTracks {
 public:
  FixedTracks(TimeSpan span, double share, const SimulationOptions& simulation)
      : span_(span),
        share_(share),
        pixel_noise_(simulation.pixel_noise),
        cameras_(simulation.calibration.cameras),
        random_(simulation.seed, RandomStream::kFixedTracks) {
    for (const RigCamera& camera : cameras_) lenses_.push_back(MakeCamera(camera.intrinsics));
  }

  bool operator()(SimulatedFrame& frame) {
    if (!span_.Contains(TrueSeconds(frame))) return true;
    // They follow the number of true tracks, so a blackout ends them too.
    const auto count = static_cast<std::size_t>(frame.tracks.size() * share_ / (1 - share_));
    while (tracks_.size() < count) StartTrack();
    tracks_.resize(count);
    for (const std::vector<FeatureObservation>& track : tracks_) {
      for (FeatureObservation seen : track) {
        seen.pixel += pixel_noise_ * random_.Normal<2>();
        frame.observations.push_back(seen);
      }
    }
    return true;
  }

 private:
  void StartTrack() {
    const CameraIntrinsics& image = cameras_[0].intrinsics;
    const std::optional<Eigen::Vector3d> direction = lenses_[0]->Unproject(
        {random_.Uniform(0.1, 0.9) * image.width, random_.Uniform(0.7, 0.95) * image.height});
    if (!direction) return;
    const Eigen::Vector3d point =
        cameras_[0].imu_from_camera * (random_.Uniform(0.5, 2) * *direction);
    std::vector<FeatureObservation>& track = tracks_.emplace_back();
    for (int camera = 0; camera < std::ssize(cameras_); ++camera) {
      const std::optional<Eigen::Vector2d> pixel =
          lenses_[camera]->Project(cameras_[camera].imu_from_camera.inverse() * point, nullptr);
      if (pixel && IsInImage(cameras_[camera].intrinsics, *pixel)) {
        track.push_back({.track = next_id_, .camera = camera, .pixel = *pixel});
      }
    }
    ++next_id_;
  }

  TimeSpan span_;
  double share_;
  double pixel_noise_;
  std::vector<RigCamera> cameras_;
  std::vector<std::shared_ptr<const Camera>> lenses_;
  Random random_;
  TrackId next_id_ = TrackId{1} << 40;  // beyond any of the tracker's
  std::vector<std::vector<FeatureObservation>> tracks_;
};

// How one track leaves its point.
struct TrackError {
  [[nodiscard]] Eigen::Vector2d At(double seconds) const {
    if (seconds < begin) return Eigen::Vector2d::Zero();
    return jump + (seconds - begin) * drift;
  }

  double begin = 0;
  Eigen::Vector2d jump = Eigen::Vector2d::Zero();
  Eigen::Vector2d drift = Eigen::Vector2d::Zero();  // px/s
  bool ended = false;
};

TrackError DrawTrackError(double seconds, double share, Random& random) {
  if (!random.Chance(share)) return {};
  const Eigen::Vector2d direction = random.Normal<2>().normalized();
  if (random.Chance(0.5)) return {.begin = seconds, .drift = random.Uniform(3, 20) * direction};
  return {.begin = seconds + random.Uniform(0.1, 0.6), .jump = random.Uniform(5, 30) * direction};
}

}  // namespace

FrameFilter Chain(std::vector<FrameFilter> filters) {
  return [filters = std::move(filters)](SimulatedFrame& frame) {
    bool delivered = true;
    for (const FrameFilter& filter : filters) delivered &= !filter || filter(frame);
    return delivered;
  };
}

FrameFilter ClipGyroscope(double range) { return ClipReadings(&ImuSample::gyro, range); }

FrameFilter ClipAccelerometer(double range) { return ClipReadings(&ImuSample::accel, range); }

// Each sample takes the part of the span since the one before, so the sum is right at any rate.
FrameFilter Knock(TimeSpan span, const Eigen::Vector3d& missing) {
  return ForEachImuSample([=, last = std::optional<double>()](ImuSample& sample) mutable {
    const double now = SimulatedSeconds(sample.stamp);
    const double before = std::exchange(last, now).value_or(now);
    const double overlap = std::min(now, span.end) - std::max(before, span.begin);
    if (overlap > 0) sample.accel -= overlap / (span.end - span.begin) / (now - before) * missing;
  });
}

FrameFilter DropImuSamples(TimeSpan span) {
  return [span](SimulatedFrame& frame) {
    std::erase_if(frame.imu, [&](const ImuSample& sample) {
      return span.Contains(SimulatedSeconds(sample.stamp));
    });
    return true;
  };
}

FrameFilter Vibrate(TimeSpan span, double gyro_sigma, double accel_sigma, std::uint64_t seed) {
  return ForEachImuSample([=](ImuSample& sample) {
    if (!span.Contains(SimulatedSeconds(sample.stamp))) return;
    Random random(seed, RandomStream::kVibration, sample.stamp);
    sample.gyro += gyro_sigma * random.Normal<3>();
    sample.accel += accel_sigma * random.Normal<3>();
  });
}

FrameFilter FreezeFrames(TimeSpan span) {
  return [span, last = SimulatedFrame()](SimulatedFrame& frame) mutable {
    if (span.Contains(TrueSeconds(frame))) {
      frame.observations = last.observations;
      if (!last.images.empty()) frame.images = last.images;
    } else if (TrueSeconds(frame) < span.begin) {
      last = frame;
    }
    return true;
  };
}

FrameFilter AddFixedTracks(TimeSpan span, double share, const SimulationOptions& simulation) {
  return FixedTracks(span, share, simulation);
}

FrameFilter CorruptTracks(TimeSpan span, double share, const SimulationOptions& simulation) {
  return [span, share, cameras = simulation.calibration.cameras,
          random = Random(simulation.seed, RandomStream::kBadTracks),
          errors = std::map<TrackId, TrackError>()](SimulatedFrame& frame) mutable {
    const double now = TrueSeconds(frame);
    std::map<TrackId, TrackError> live;
    for (FeatureObservation& seen : frame.observations) {
      if (span.Contains(now) && !errors.contains(seen.track)) {
        errors[seen.track] = DrawTrackError(now, share, random);
      }
      TrackError& error = live.try_emplace(seen.track, errors[seen.track]).first->second;
      seen.pixel += error.At(now);
      error.ended |= !IsInImage(cameras[seen.camera].intrinsics, seen.pixel);
    }
    std::erase_if(frame.observations,
                  [&](const FeatureObservation& seen) { return live[seen.track].ended; });
    if (now < span.begin) live.clear();  // the tracks alive at the beginning have their chance too
    errors = std::move(live);
    return true;
  };
}

FrameFilter StampImuOnArrival(double begin, int packet_size) {
  constexpr Nanoseconds kSpacing = 50'000;
  return [=, packet = std::vector<ImuSample>()](SimulatedFrame& frame) mutable {
    if (TrueSeconds(frame) < begin) return true;
    for (const ImuSample& sample : std::exchange(frame.imu, {})) {
      packet.push_back(sample);
      if (std::ssize(packet) < packet_size) continue;
      for (int i = 0; i < packet_size; ++i) {
        frame.imu.emplace_back(packet[i]).stamp = sample.stamp + i * kSpacing;
      }
      packet.clear();
    }
    return true;
  };
}

FrameFilter JitterImageStamps(TimeSpan span, double seconds, std::uint64_t seed) {
  return [=](SimulatedFrame& frame) {
    if (!span.Contains(TrueSeconds(frame))) return true;
    Random random(seed, RandomStream::kStampJitter, frame.truth.stamp);
    frame.image_stamp += ToNanoseconds(random.Uniform(-seconds, seconds));
    return true;
  };
}

FrameFilter StepCameraClock(double begin, double seconds) {
  return [=](SimulatedFrame& frame) {
    if (TrueSeconds(frame) >= begin) frame.image_stamp += ToNanoseconds(seconds);
    return true;
  };
}

FrameFilter StepImuClock(double begin, double seconds) {
  return [begin, step = ToNanoseconds(seconds)](SimulatedFrame& frame) {
    if (TrueSeconds(frame) < begin) return true;
    for (ImuSample& sample : frame.imu) sample.stamp += step;
    frame.imu_clock_error += step;
    return true;
  };
}

}  // namespace marvio
