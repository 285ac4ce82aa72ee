#include "marvio/tools/output/global_writer.h"

#include "marvio/estimator/window/gauge.h"
#include "marvio/tools/output/rows.h"
#include "marvio/tools/output/run_folder.h"

namespace marvio {

GlobalWriter::GlobalWriter(const std::filesystem::path& folder, MapSummary& summary)
    : summary_(summary),
      global_(folder / run_file::kGlobal, ' '),
      loops_(folder / run_file::kLoops, ',') {
  loops_.Text("image_stamp,earlier_image_stamp,loaded,matches,shift,turn,x,y,z,qx,qy,qz,qw")
      .EndLine();
}

void GlobalWriter::AddFrame(const FrameResult& result) {
  if (result.estimate) held_.push_back({result.image_stamp, result.estimate->state});
}

void GlobalWriter::AddUpdates(const std::vector<MapUpdate>& updates) {
  for (const MapUpdate& update : updates) {
    while (!held_.empty() && held_.front().image_stamp != update.image_stamp) WriteOldest();
    map_from_odometry_ = update.map_from_odometry;
    summary_.keyframes = update.keyframes;
    summary_.landmarks = update.landmarks;
    if (update.loop) WriteLoop(update.image_stamp, *update.loop);
  }
}

void GlobalWriter::Finish() {
  while (!held_.empty()) WriteOldest();
  global_.Flush();
  loops_.Flush();
}

void GlobalWriter::WriteOldest() {
  if (map_from_odometry_) {
    summary_.global.push_back(Transformed(*map_from_odometry_, held_.front().state));
    WriteTumPose(summary_.global.back(), global_);
  }
  held_.pop_front();
}

void GlobalWriter::WriteLoop(Nanoseconds image_stamp, const Loop& loop) {
  ++summary_.loops;
  loops_.Integer(image_stamp).Integer(loop.earlier_image_stamp).Integer(loop.is_from_loaded_map);
  loops_.Integer(loop.matches).Number(loop.shift).Number(loop.turn);
  loops_.Pose(loop.earlier_from_now.translation(),
              Eigen::Quaterniond(loop.earlier_from_now.linear()));
  loops_.EndLine();
}

}  // namespace marvio
