#pragma once

#include <opencv2/core/mat.hpp>
#include <string>

#include "marvio/estimator/aiding_input.h"

// The files of a folder in EuRoC's layout, as marvio writes them. docs/formats.md describes them.

namespace marvio {

inline constexpr const char* kImuHeading =
    "#timestamp [ns],w_RS_S_x [rad s^-1],w_RS_S_y [rad s^-1],w_RS_S_z [rad s^-1],"
    "a_RS_S_x [m s^-2],a_RS_S_y [m s^-2],a_RS_S_z [m s^-2]";
inline constexpr const char* kImageHeading = "#timestamp [ns],filename";
inline constexpr const char* kTrackHeading = "#timestamp [ns],track,u [px],v [px]";
inline constexpr const char* kFixHeading =
    "#timestamp [ns],x [m],y [m],z [m],cov_xx,cov_xy,cov_xz,cov_yy,cov_yz,cov_zz,arrival [ns]";
inline constexpr const char* kSpeedHeading = "#timestamp [ns],speed [m s^-1],arrival [ns]";

// These read back to the same bits.
std::string FormatSensorRow(const PositionFix& fix);
std::string FormatSensorRow(const WheelSpeed& speed);

// The whole file of an 8-bit grey image.
std::string FormatPgm(const cv::Mat& image);

}  // namespace marvio
