#pragma once

#include <memory>
#include <optional>

#include "marvio/config/gray_image.h"
#include "marvio/tools/recordings/video/child_process.h"
#include "marvio/tools/recordings/video/video_probe.h"

namespace marvio {

// The frames of a video as grey images, from an ffmpeg that decodes ahead in its own process.
//
// A decoder drops a frame that it cannot make sense of, and counting would then give each later one
// the wrong stamp. So a frame is known by its time in the container. Where there are no such times,
// decoding stops at the first error.
class VideoDecoder {
 public:
  // `video` must outlive the decoder.
  explicit VideoDecoder(const Video& video) : video_(video) {}

  // Has the contract of ReadGrayImage(). `frame` counts from 0, and must increase from call to
  // call. The video's rotation is applied only if `size` shows that the calibration was made with
  // it.
  GrayImage Read(std::size_t frame, cv::Size size);

 private:
  void Start(cv::Size size);
  // Moves on to ffmpeg's next frame. False at the end.
  bool Advance();

  const Video& video_;
  std::unique_ptr<ChildProcess> ffmpeg_;
  cv::Mat pixels_;
  std::optional<std::size_t> current_;  // the number of the frame in `pixels_`
};

}  // namespace marvio
