#include "marvio/tools/output/calibration_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "marvio/config/text.h"
#include "marvio/estimator/calibration/calibration_states.h"

namespace marvio {
namespace {

// The time offset and the cameras' positions are in every frames.csv, estimated or not.
bool HasEarlierColumn(const std::string& name) {
  return name == "time_offset" ||
         (name.starts_with("cam") &&
          (name.ends_with("_x") || name.ends_with("_y") || name.ends_with("_z")));
}

}  // namespace

CalibrationColumns::CalibrationColumns(const RunInput& input) {
  const CalibrationStates states(input.calibration, input.config.odometry.online_calibration);
  const int size = states.layout().dimension();
  for (const CalibrationParameter& each : states.Parameters(Eigen::MatrixXd::Zero(size, size))) {
    if (!HasEarlierColumn(each.name)) columns_.push_back({each.name, false});
    columns_.push_back({each.name, true});
  }
  Format();
}

void CalibrationColumns::AddHeadings(LineFile& file) const {
  for (const Column& column : columns_) {
    file.Text((column.is_sigma ? "sigma_" : "") + column.parameter);
  }
}

void CalibrationColumns::AddFields(const Parameters& parameters, LineFile& file) {
  if (columns_.empty()) return;
  if (parameters != parameters_) {
    parameters_ = parameters;
    Format();
  }
  file.Text(fields_);
}

void CalibrationColumns::Format() {
  std::vector<std::string> fields(columns_.size());
  for (std::size_t i = 0; parameters_ && i < columns_.size(); ++i) {
    const auto found =
        std::ranges::find(*parameters_, columns_[i].parameter, &CalibrationParameter::name);
    if (found == parameters_->end()) continue;
    const double number = columns_[i].is_sigma ? found->sigma : found->value;
    if (std::isfinite(number)) {
      fields[i] = fmt::format("{:.{}g}", number, columns_[i].is_sigma ? 3 : 7);
    }
  }
  fields_ = Join(fields, ",");
}

}  // namespace marvio
