#pragma once

#include <memory>
#include <string>
#include <vector>

#include "marvio/tools/output/line_file.h"
#include "marvio/tools/run/run_input.h"

namespace marvio {

// The last columns of frames.csv: each parameter that a run estimates, and its sigma.
class CalibrationColumns {
 public:
  using Parameters = std::shared_ptr<const std::vector<CalibrationParameter>>;

  explicit CalibrationColumns(const RunInput& input);

  // These add fields to the line. Null parameters give empty ones.
  void AddHeadings(LineFile& file) const;
  void AddFields(const Parameters& parameters, LineFile& file);

 private:
  struct Column {
    std::string parameter;
    bool is_sigma = false;
  };

  void Format();

  std::vector<Column> columns_;
  // The estimates change only at keyframes, so their text is kept from row to row.
  Parameters parameters_;
  std::string fields_;
};

}  // namespace marvio
