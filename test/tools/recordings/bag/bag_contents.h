#pragma once

#include <opencv2/core.hpp>

#include "marvio/estimator/calibration.h"
#include "marvio/tools/recordings/recording.h"
#include "test/tools/recordings/bag/bag_writer.h"

// The made-up sensors of the bags' tests: a 200 Hz IMU, and tiny images at 20 Hz.

namespace marvio {

inline const cv::Size kBagImageSize(24, 16);

inline Nanoseconds BagStamp(int tick) { return 1'700'000'000'123'456'789 + tick * 5'000'000L; }

inline ImuSample BagImu(int tick) {
  return {BagStamp(tick), {0.1, std::sin(tick), 1e-3 * tick}, {std::cos(tick), 0.2, 9.8}};
}

inline cv::Mat BagPixels(int tick) {
  cv::Mat pixels(kBagImageSize, CV_8UC1);
  cv::RNG(tick + 1).fill(pixels, cv::RNG::UNIFORM, 0, 256);
  return pixels;
}

inline std::string BytesOfPixels(const cv::Mat& pixels) {
  return {pixels.ptr<char>(), pixels.total() * pixels.elemSize()};
}

inline void AddSensors(BagWriter& bag, const std::vector<std::string>& cameras,
                       const std::vector<std::string>& imus, int begin = 0, int end = 200) {
  for (int tick = begin; tick < end; ++tick) {
    for (const std::string& topic : imus) bag.AddImu(topic, BagImu(tick));
    for (std::size_t i = 0; tick % 10 == 0 && i < cameras.size(); ++i) {
      bag.AddImage(cameras[i], BagStamp(tick), {"mono8", kBagImageSize, 24},
                   BytesOfPixels(BagPixels(tick + i)));
    }
  }
}

// A recording, read to its last pixel.
struct BagContents {
  explicit BagContents(const std::filesystem::path& path, const TopicHints& hints = {},
                       int threads = 1) {
    const std::unique_ptr<Recording> recording = OpenRecording(path, hints);
    sequence = recording->ReadIndex(recording->CountCameras());
    Calibration calibration;
    calibration.cameras.resize(sequence.camera_count);
    for (RigCamera& camera : calibration.cameras) {
      camera.intrinsics.width = kBagImageSize.width;
      camera.intrinsics.height = kBagImageSize.height;
    }
    const auto stream = recording->OpenFrames(sequence.frames, calibration, threads);
    while (images.size() < sequence.frames.size()) {
      images.push_back(std::get<FrameImages>(stream->Next()));
    }
  }

  Sequence sequence;
  std::vector<FrameImages> images;
};

}  // namespace marvio
