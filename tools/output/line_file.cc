#include "marvio/tools/output/line_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <system_error>
#include <tuple>
#include <utility>

namespace marvio {
namespace {

template <class... Args>
LineFile& AddChars(LineFile& file, Args... args) {
  std::array<char, 384> text;  // the largest double has 309 digits
  const char* end = std::to_chars(text.data(), text.data() + text.size(), args...).ptr;
  return file.Text({text.data(), end});
}

}  // namespace

LineFile::LineFile(std::filesystem::path path, char separator)
    : path_(std::move(path)),
      separator_(separator),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), path_.string());
}

LineFile::~LineFile() {
  try {
    Flush();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // Lines are left here only when another error, which is being reported, ends the run.
  }
  close(descriptor_);
}

LineFile& LineFile::Text(std::string_view text) {
  line_.append(text).push_back(separator_);
  return *this;
}

LineFile& LineFile::Integer(std::int64_t number) { return AddChars(*this, number); }

LineFile& LineFile::Seconds(Nanoseconds stamp) {
  const auto [whole, fraction] = std::lldiv(std::abs(stamp), 1'000'000'000);
  return Text(fmt::format("{}{}.{:09}", stamp < 0 ? "-" : "", whole, fraction));
}

LineFile& LineFile::Fixed(double number) {
  CheckFinite(number);
  return AddChars(*this, number, std::chars_format::fixed, 9);
}

LineFile& LineFile::Number(double number, int digits) {
  CheckFinite(number);
  return AddChars(*this, number, std::chars_format::general, digits);
}

LineFile& LineFile::Fixed(const Eigen::Vector3d& vector) {
  return Fixed(vector.x()).Fixed(vector.y()).Fixed(vector.z());
}

LineFile& LineFile::Pose(const Eigen::Vector3d& position, const Eigen::Quaterniond& rotation) {
  return Fixed(position).Fixed(rotation.vec()).Fixed(rotation.w());
}

void LineFile::CheckFinite(double number) const {
  if (std::isfinite(number)) return;
  throw std::runtime_error(
      fmt::format("the estimator gave {} for {}", number, path_.filename().string()));
}

void LineFile::EndLine() {
  if (!line_.empty()) line_.pop_back();
  buffered_.append(line_).push_back('\n');
  line_.clear();
  if (buffered_.size() > 16384) Flush();
}

void LineFile::Flush() {
  for (std::size_t done = 0; done < buffered_.size();) {
    const ssize_t count = pwrite(descriptor_, buffered_.data() + done, buffered_.size() - done,
                                 written_ + static_cast<off_t>(done));
    if (count < 0) {
      const int cause = errno;
      std::ignore = ftruncate(descriptor_, written_);
      throw std::system_error(cause, std::generic_category(), path_.string());
    }
    done += count;
  }
  written_ += std::ssize(buffered_);
  buffered_.clear();
}

}  // namespace marvio
