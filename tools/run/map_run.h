#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "marvio/tools/output/global_writer.h"
#include "marvio/tools/run/run_input.h"

namespace marvio {

// The map's part in a run: its files while the frames play, and the refinement after them.
class MapRun {
 public:
  // All of these must outlive it.
  MapRun(const RunInput& input, std::filesystem::path folder, Odometry& odometry,
         MapSummary& summary);

  void AddFrame(const FrameResult& result) { writer_.AddFrame(result); }

  // Between two frames. A recording plays faster than the map works, so this waits for it.
  void KeepUp();

  // Saves the map before the refinement and again after it, so that Ctrl-C loses only that. Returns
  // what the user should be warned of.
  std::vector<std::string> Finish();

 private:
  void Save(const MapSnapshot& map) const;

  const RunInput& input_;
  std::filesystem::path folder_;
  Odometry& odometry_;
  MapSummary& summary_;
  GlobalWriter writer_;
};

}  // namespace marvio
