#pragma once

#include "marvio/tools/output/calibration_columns.h"
#include "marvio/tools/output/line_file.h"
#include "marvio/tools/run/replay.h"

// The line formats of a run's tables. docs/formats.md describes the columns.

namespace marvio {

void WriteTumPose(const NavState& state, LineFile& file);

void WriteStateHeader(LineFile& file);
void WriteState(const NavState& state, LineFile& file);

void WriteCovarianceHeader(LineFile& file);
void WriteCovariance(const Estimate& estimate, LineFile& file);

void WriteFrameHeader(int camera_count, const CalibrationColumns& calibration, LineFile& file);
void WriteFrame(const ReplayedFrame& frame, CalibrationColumns& calibration, LineFile& file);

void WritePriorHeader(bool with_spectrum, LineFile& file);
void WritePrior(const PriorRecord& prior, bool with_spectrum, LineFile& file);

}  // namespace marvio
