#pragma once

#include <numbers>
#include <vector>

#include "marvio/tools/simulator/random.h"
#include "marvio/tools/simulator/signal.h"

namespace marvio {

struct Wave {
  double amplitude = 0;
  double frequency = 0;  // rad/s
  double phase = 0;
};

// Frequencies drawn at random share no period, so a sum of waves never repeats.
inline std::vector<Wave> DrawWaves(std::vector<Wave> waves, Random& random) {
  for (Wave& wave : waves) {
    wave.frequency *= random.Uniform(0.85, 1.15);
    wave.phase = random.Uniform(0, 2 * std::numbers::pi);
  }
  return waves;
}

inline Signal SumOfWaves(const std::vector<Wave>& waves, const Signal& time) {
  Signal sum;
  for (const Wave& wave : waves) {
    sum = sum + wave.amplitude * Sin(wave.frequency * time + wave.phase);
  }
  return sum;
}

}  // namespace marvio
