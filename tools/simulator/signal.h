#pragma once

#include <cmath>

namespace marvio {

// A quantity with its first two derivatives in time. Arithmetic applies the chain rule, so a motion
// written once as a formula gives exact velocities, accelerations and angular rates.
struct Signal {
  Signal() = default;
  Signal(double constant) : value(constant) {}  // NOLINT(google-explicit-constructor)
  Signal(double at, double first, double second) : value(at), rate(first), acceleration(second) {}

  static Signal Time(double seconds) { return {seconds, 1, 0}; }

  double value = 0;
  double rate = 0;
  double acceleration = 0;
};

inline Signal operator+(const Signal& a, const Signal& b) {
  return {a.value + b.value, a.rate + b.rate, a.acceleration + b.acceleration};
}

inline Signal operator-(const Signal& a, const Signal& b) {
  return {a.value - b.value, a.rate - b.rate, a.acceleration - b.acceleration};
}

inline Signal operator*(const Signal& a, const Signal& b) {
  return {a.value * b.value, a.rate * b.value + a.value * b.rate,
          a.acceleration * b.value + 2 * a.rate * b.rate + a.value * b.acceleration};
}

inline Signal Sin(const Signal& a) {
  const double sine = std::sin(a.value);
  const double cosine = std::cos(a.value);
  return {sine, cosine * a.rate, cosine * a.acceleration - sine * a.rate * a.rate};
}

// 0 until `begin` and 1 from `end` on, with continuous acceleration.
inline Signal SmoothStep(const Signal& time, double begin, double end) {
  if (time.value <= begin) return 0;
  if (time.value >= end) return 1;
  const Signal x = (time - begin) * (1 / (end - begin));
  return x * x * x * (10 + x * (6 * x - 15));
}

// The integral of SmoothStep: a clock that stands still until `begin` and runs from `end` on.
inline Signal SmoothRamp(const Signal& time, double begin, double end) {
  if (time.value <= begin) return 0;
  if (time.value >= end) return time - (begin + end) / 2;
  const Signal x = (time - begin) * (1 / (end - begin));
  return (end - begin) * x * x * x * x * (2.5 + x * (x - 3));
}

}  // namespace marvio
