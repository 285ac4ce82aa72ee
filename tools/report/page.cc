#include "marvio/tools/report/page.h"

#include <fstream>

#include "marvio/tools/report/run_data.h"
#include "report_page.h"

namespace marvio {

std::string FormatReport(std::span<const std::string> folders) {
  const std::string json =
      LoadReportData(folders).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  std::string page = kReportBeforeData;
  // In JSON a "<" is always inside a string. Escaped, no name can end the script element.
  for (const char c : json) page += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return page + kReportAfterData;
}

bool IsReport(const std::filesystem::path& file) {
  const std::string_view page = kReportBeforeData;
  const std::string_view signature = page.substr(0, page.find('\n'));
  std::string start(signature.size(), ' ');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start == signature;
}

}  // namespace marvio
