#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "marvio/factors/imu_types.h"

namespace marvio {

// A table being written. Whatever ends the run, a full disk included, the file holds whole lines.
class LineFile {
 public:
  // Replaces the file. This, EndLine() and Flush() throw std::system_error.
  LineFile(std::filesystem::path path, char separator);
  LineFile(const LineFile&) = delete;
  LineFile& operator=(const LineFile&) = delete;
  ~LineFile();

  // Each adds a field to the line. The numbers throw std::runtime_error for NaN.
  LineFile& Text(std::string_view text);  // as it is, so nothing that a user wrote
  LineFile& Integer(std::int64_t number);
  LineFile& Seconds(Nanoseconds stamp);
  LineFile& Fixed(double number);                   // nine decimals
  LineFile& Number(double number, int digits = 6);  // significant ones
  LineFile& Fixed(const Eigen::Vector3d& vector);
  // x y z qx qy qz qw
  LineFile& Pose(const Eigen::Vector3d& position, const Eigen::Quaterniond& rotation);

  void EndLine();
  void Flush();

 private:
  void CheckFinite(double number) const;

  std::filesystem::path path_;
  char separator_;
  int descriptor_;
  std::string line_;      // with a separator after each field
  std::string buffered_;  // whole lines
  std::int64_t written_ = 0;
};

}  // namespace marvio
