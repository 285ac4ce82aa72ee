#pragma once

#include <span>
#include <string>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/tools/recordings/frame_stream.h"
#include "marvio/tools/recordings/sequence.h"
#include "marvio/tools/recordings/tables.h"

namespace marvio {

// What one camera's tracks.csv holds.
struct CameraTracks {
  std::string file;
  std::vector<TrackShot> shots;
};

// Joins the cameras' tracks into frames. It leaves out what marvio's own front end could not have
// seen: a feature outside the image or under the camera's mask.
class TrackStream : public FrameStream {
 public:
  // `frames` and `tracks` must outlive the stream. Throws InputError if the tracks cannot be pixels
  // of the calibrated images.
  TrackStream(std::span<const FrameEntry> frames, std::span<const CameraTracks> tracks,
              const Calibration& calibration);

  FrameContent Next() override;

 private:
  std::span<const FrameEntry> frames_;  // not yet given
  std::span<const CameraTracks> tracks_;
  std::vector<RigCamera> cameras_;
};

}  // namespace marvio
