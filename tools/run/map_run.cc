#include "marvio/tools/run/map_run.h"

#include "marvio/tools/output/colmap_model.h"
#include "marvio/tools/output/progress_bar.h"
#include "marvio/tools/output/rows.h"
#include "marvio/tools/output/run_folder.h"
#include "marvio/tools/process/interruption.h"

namespace marvio {

MapRun::MapRun(const RunInput& input, std::filesystem::path folder, Odometry& odometry,
               MapSummary& summary)
    : input_(input),
      folder_(std::move(folder)),
      odometry_(odometry),
      summary_(summary),
      writer_(folder_, summary) {}

void MapRun::KeepUp() {
  constexpr int kBacklog = 12;  // keyframes; enough for the odometry to go on during most solves
  odometry_.WaitForMap(kBacklog);
  writer_.AddUpdates(odometry_.TakeMapUpdates());
}

std::vector<std::string> MapRun::Finish() {
  MapSnapshot map = odometry_.SnapshotOfMap();
  writer_.AddUpdates(odometry_.TakeMapUpdates());
  writer_.Finish();
  Save(map);
  if (summary_.global.empty()) {
    if (input_.config.sequence.map.empty()) return {};
    return {"no place of the map was recognized, so global.tum is empty and the map is as it was"};
  }
  if (!input_.config.odometry.map.refine || Interruption::Requested()) return {};

  std::optional<ProgressBar> bar;
  summary_.refined = map.Refine([&](int done, int total) {
    if (!bar) bar.emplace(total, "steps of refinement");
    bar->Show(done);
    return !Interruption::Requested();
  });
  if (Interruption::Requested() && summary_.refined.empty()) return {};
  if (summary_.refined.empty()) return {"the refinement failed, so there is no refined.tum"};
  LineFile refined(folder_ / run_file::kRefined, ' ');
  for (const NavState& state : summary_.refined) WriteTumPose(state, refined);
  refined.Flush();
  Save(map);
  return {};
}

void MapRun::Save(const MapSnapshot& map) const {
  map.Save(folder_ / run_file::kMap);
  if (input_.config.output.colmap) WriteColmapModel(map.Model(), folder_ / run_file::kColmap);
}

}  // namespace marvio
