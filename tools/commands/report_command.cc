#include "marvio/config/input_error.h"
#include "marvio/tools/commands/flags.h"
#include "marvio/tools/output/run_folder.h"
#include "marvio/tools/report/page.h"

namespace marvio {
namespace {

int WriteReport(const Arguments& arguments) {
  const std::vector<std::string>& folders = arguments.operands;
  if (!arguments.assignments.empty()) {
    throw InputError("{}: no such folder", arguments.assignments[0]);
  }
  if (folders.empty()) throw InputError("name the --output folder of a run, or of several");
  std::filesystem::path file = FLAGS_output;
  if (file.empty()) {
    file = std::filesystem::path(folders.size() == 1 ? folders[0] : "") / run_file::kReport;
  }
  if (std::filesystem::exists(file) && !IsReport(file)) {
    throw InputError("{}: exists and is no report; choose another --output FILE", file.string());
  }
  const std::string page = FormatReport(folders);
  if (file.has_parent_path()) CreateFolder(file.parent_path());
  WriteWholeFile(file, page);
  fmt::print("Report   {}\n", file.string());
  return kExitDone;
}

}  // namespace

Command ReportCommand() {
  return {
      "report",
      "Plot one run, or compare several, on an HTML page that opens offline.",
      "DIR... [FILE.tum ...] [--output FILE]\n\n"
      "A DIR is a run's or a sweep's. A FILE is another system's trajectory on the same sequence.",
      "marvio report output/before output/after",
      {{"output", "FILE", "Default: DIR/report.html for one run, ./report.html for several."}},
      WriteReport};
}

}  // namespace marvio
