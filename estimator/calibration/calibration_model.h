#pragma once

#include <string>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/estimator/options.h"
#include "marvio/estimator/window/block_kinds.h"

namespace marvio {

// One kind of calibration as parameter blocks, with what is known of them before any measurement.
struct CalibrationPart {
  std::vector<Block> blocks;       // at their given values, in the order of their ids
  std::vector<std::string> names;  // one for each tangent column of the blocks
  // Square, with a row for each tangent column. Each column is an independent source of error at
  // one sigma, so the covariance is errors * errors'.
  Eigen::MatrixXd errors;
  bool estimated = true;  // if not, the blocks are constant
};

// How one kind of calibration goes into blocks, and comes out of them again. To add a kind, write
// one of these, list it in calibration_states.cc, and give its blocks to the factors that it
// affects.
struct CalibrationModel {
  CalibrationPart (*describe)(const Calibration& given, const OnlineCalibrationOptions& options);
  void (*apply)(const BlockLookup& blocks, Calibration& calibration);
};

extern const CalibrationModel kExtrinsicsModel;
extern const CalibrationModel kTimeOffsetModel;
extern const CalibrationModel kClockDriftModel;
extern const CalibrationModel kJitterShareModel;
extern const CalibrationModel kReadoutModel;
extern const CalibrationModel kIntrinsicsModel;
extern const CalibrationModel kImuScaleModel;

// A part that is one number.
inline CalibrationPart ScalarPart(BlockKind kind, const char* name, double value, double sigma,
                                  bool estimated) {
  return {{Block({kind, 0}, std::array{value}, 0)},
          {name},
          Eigen::MatrixXd::Constant(1, 1, sigma),
          estimated};
}

// Appends "cam1_x" and so on.
inline void AppendCameraNames(int camera, std::initializer_list<const char*> suffixes,
                              std::vector<std::string>& names) {
  for (const char* suffix : suffixes) {
    names.push_back("cam" + std::to_string(camera) + "_" + suffix);
  }
}

}  // namespace marvio
