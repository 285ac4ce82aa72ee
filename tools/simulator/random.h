#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <limits>
#include <random>

namespace marvio {

// Each use of chance has its own stream, so that changing one option leaves the rest of a
// simulation as it was.
enum class RandomStream : std::uint8_t {
  kMotion,
  kScene,
  kTexture,
  kImuNoise,
  kBiasWalk,
  kTracks,
  kPixelNoise,
  kImageNoise,
  kSensorErrors,
  kFootSlip,
  kVibration,
  kFixedTracks,
  kBadTracks,
  kStampJitter,
  kFaults,
  kCampaign,
  kFixes,
  kWheels,
};

// A SplitMix64 generator. Seeding costs next to nothing, so a single sample can have its own
// `index`, which makes a stream random-access.
class Random {
 public:
  using result_type = std::uint64_t;

  Random(std::uint64_t seed, RandomStream stream, std::uint64_t index = 0) : state_(seed) {
    state_ = (*this)() + static_cast<std::uint64_t>(stream);
    state_ = (*this)() + index;
    state_ = (*this)();
  }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() {
    result_type bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  double Uniform(double low, double high) {
    return std::uniform_real_distribution(low, high)(*this);
  }
  // Both ends are included.
  int Integer(int low, int high) { return std::uniform_int_distribution(low, high)(*this); }
  bool Chance(double probability) { return Uniform(0, 1) < probability; }

  template <int Size>
  Eigen::Vector<double, Size> Normal() {
    Eigen::Vector<double, Size> values;
    for (int i = 0; i < Size; ++i) values[i] = normal_(*this);
    return values;
  }

 private:
  std::uint64_t state_;
  std::normal_distribution<double> normal_;
};

}  // namespace marvio
