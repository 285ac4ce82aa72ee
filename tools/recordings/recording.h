#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "marvio/config/calibration_file.h"
#include "marvio/tools/recordings/frame_stream.h"
#include "marvio/tools/recordings/sequence.h"

namespace marvio {

// What is known of the topics to read, for a format that has topics. A name may be empty.
struct TopicHints {
  std::vector<std::string> named{};    // by the user; cameras are in their order
  std::vector<std::string> cameras{};  // by the calibration
  std::string imu{};
  bool wants_truth = true;  // false if it comes from elsewhere
  // These two hold for a folder too.
  bool wants_fixes = true;
  bool wants_speeds = true;
};

struct TopicListing {
  std::string name;
  std::string type;
  std::string encoding;                 // of images
  std::span<const Nanoseconds> stamps;  // as they were recorded; they belong to the recording
};

// A recording of an IMU and one or two cameras. This is all that the commands know of its format.
//
// It is read in three steps, because each decides what the next one needs: the calibration, then
// the index of the cameras that are calibrated, and then the frames that the caller picks from the
// index. A fault in a part that is not needed thus stops nothing. Each step throws InputError.
//
// To add a format, derive from this class in a file of its own, and let OpenRecording() choose it.
class Recording {
 public:
  virtual ~Recording() = default;

  // A path that opens this recording again, the same for each way in which a user may name it.
  [[nodiscard]] virtual std::filesystem::path path() const = 0;

  // A short name for reports and for folders of results, such as "MH_01_easy".
  [[nodiscard]] virtual std::string name() const = 0;

  // All of its topics, also those that are not used. Only a bag has any.
  [[nodiscard]] virtual std::vector<TopicListing> ListTopics() const { return {}; }

  // One or two.
  [[nodiscard]] virtual int CountCameras() const = 0;

  // Adds what `calibration` lacks for the first `camera_count` cameras, as far as the recording
  // has it. It reads nothing else, so the user can replace a broken part from the command line.
  virtual void CompleteCalibration(int camera_count, CalibrationParts& calibration) const = 0;

  // Lists the IMU's samples, the frames of the first `camera_count` cameras, and the ground truth.
  virtual Sequence ReadIndex(int camera_count) = 0;

  // Streams `frames`, which are some of the last index's, in their order. They and the recording
  // must outlive the stream. `threads` may decode, the caller's included; 0 lets the format choose.
  // Their number changes no result.
  [[nodiscard]] virtual std::unique_ptr<FrameStream> OpenFrames(std::span<const FrameEntry> frames,
                                                                const Calibration& calibration,
                                                                int threads) const = 0;
};

// Finds the format of what lies at `path`, and reads no data yet. Throws InputError.
std::unique_ptr<Recording> OpenRecording(const std::filesystem::path& path,
                                         const TopicHints& hints = {});

}  // namespace marvio
