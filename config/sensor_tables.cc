#include "marvio/config/sensor_tables.h"

#include <fmt/core.h>

namespace marvio {

std::string FormatSensorRow(const PositionFix& fix) {
  const Eigen::Matrix3d& c = fix.covariance;
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{}", fix.stamp, fix.position.x(),
                     fix.position.y(), fix.position.z(), c(0, 0), c(0, 1), c(0, 2), c(1, 1),
                     c(1, 2), c(2, 2), std::max(fix.stamp, fix.arrival));
}

std::string FormatSensorRow(const WheelSpeed& speed) {
  return fmt::format("{},{},{}", speed.stamp, speed.speed, std::max(speed.stamp, speed.arrival));
}

std::string FormatPgm(const cv::Mat& image) {
  std::string file = fmt::format("P5\n{} {}\n255\n", image.cols, image.rows);
  file.reserve(file.size() + image.total());
  for (int row = 0; row < image.rows; ++row) file.append(image.ptr<char>(row), image.cols);
  return file;
}

}  // namespace marvio
