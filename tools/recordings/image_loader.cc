#include "marvio/tools/recordings/image_loader.h"

#include <algorithm>
#include <utility>

namespace marvio {
namespace {

constexpr int kReadAheadBytes = 12 << 20;

}  // namespace

ImageLoader::ImageLoader(std::span<const FrameEntry> frames, Decoder decode,
                         const Calibration& calibration, int threads)
    : frames_(frames), decode_(std::move(decode)) {
  for (const RigCamera& camera : calibration.cameras) {
    sizes_.emplace_back(camera.intrinsics.width, camera.intrinsics.height);
    tone_mappers_.emplace_back(camera.mask);
  }
  const int frame_bytes = sizes_.front().area() * static_cast<int>(sizes_.size());
  ring_.resize(std::clamp(kReadAheadBytes / frame_bytes, 4, 32));
  for (int i = 1; i < threads; ++i) helpers_.emplace_back([this] { Help(); });
}

ImageLoader::~ImageLoader() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  has_room_.notify_all();
}

FrameContent ImageLoader::Next() {
  Slot slot = TakeSlot();
  if (slot.error) std::rethrow_exception(slot.error);
  for (std::size_t camera = 0; camera < slot.images.size(); ++camera) {
    GrayImage& image = slot.images[camera];
    if (image.pixels.depth() != CV_16U) continue;
    image = {nullptr, tone_mappers_[camera].Map(image.pixels), ""};
  }
  return std::move(slot.images);
}

ImageLoader::Slot ImageLoader::TakeSlot() {
  std::unique_lock lock(mutex_);
  Slot& next = ring_[taken_ % ring_.size()];
  while (!next.ready) {
    if (CanClaim()) {
      ClaimAndLoad(lock);
    } else {
      has_loaded_.wait(lock);
    }
  }
  Slot slot = std::exchange(next, {});
  ++taken_;
  // Waking the helpers for a batch of frames costs less than waking them for each.
  if (claimed_ - taken_ <= ring_.size() * 3 / 4) has_room_.notify_all();
  return slot;
}

bool ImageLoader::CanClaim() const {
  return claimed_ < frames_.size() && claimed_ - taken_ < ring_.size();
}

void ImageLoader::ClaimAndLoad(std::unique_lock<std::mutex>& lock) {
  const std::size_t index = claimed_++;
  lock.unlock();
  Slot slot{FrameImages(sizes_.size()), nullptr, true};
  try {
    for (std::size_t camera = 0; camera < sizes_.size(); ++camera) {
      const std::optional<std::size_t> shot = frames_[index].shots[camera];
      if (shot) slot.images[camera] = decode_(camera, *shot, sizes_[camera]);
    }
  } catch (...) {
    slot.error = std::current_exception();
  }
  lock.lock();
  ring_[index % ring_.size()] = std::move(slot);
  has_loaded_.notify_one();
}

void ImageLoader::Help() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (CanClaim()) {
      ClaimAndLoad(lock);
    } else {
      has_room_.wait(lock);
    }
  }
}

}  // namespace marvio
