#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "marvio/estimator/calibration.h"
#include "marvio/tools/recordings/frame_stream.h"
#include "marvio/tools/recordings/sequence.h"
#include "marvio/tools/recordings/tone_mapper.h"

namespace marvio {

// Hands out the images of each frame in order, while helper threads read ahead. The caller decodes
// too when it would otherwise wait, so the work spreads evenly whichever side is the slower.
class ImageLoader : public FrameStream {
 public:
  // Reads one shot of a camera, with the contract of ReadGrayImage(). Several threads call it at
  // once.
  using Decoder = std::function<GrayImage(std::size_t camera, std::size_t shot, cv::Size size)>;

  // `frames` must outlive the loader. `threads` counts the caller's.
  ImageLoader(std::span<const FrameEntry> frames, Decoder decode, const Calibration& calibration,
              int threads);
  ~ImageLoader() override;

  // Throws what decoding the frame's images threw.
  FrameContent Next() override;

 private:
  struct Slot {
    FrameImages images;
    std::exception_ptr error;
    bool ready = false;
  };

  Slot TakeSlot();
  [[nodiscard]] bool CanClaim() const;
  void ClaimAndLoad(std::unique_lock<std::mutex>& lock);
  void Help();

  std::span<const FrameEntry> frames_;
  Decoder decode_;
  std::vector<cv::Size> sizes_;
  std::vector<ToneMapper> tone_mappers_;  // used only by the caller, so in the frames' order

  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_loaded_;
  std::vector<Slot> ring_;  // frame i goes in slot i modulo the size
  std::size_t claimed_ = 0;
  std::size_t taken_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> helpers_;
};

}  // namespace marvio
