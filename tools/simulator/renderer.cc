#include "marvio/tools/simulator/renderer.h"

#include <opencv2/core.hpp>

#include "marvio/tools/process/parallel.h"
#include "marvio/tools/simulator/random.h"

namespace marvio {
namespace {

constexpr int kTileSize = 16;
constexpr double kRoomTexelsPerMetre = 140;
constexpr double kObjectTexelsPerMetre = 400;

// A ray within the cone is never farther from the axis than its length times `half_angle`.
bool ConeMayHit(const Ray& axis, double half_angle, const Eigen::AlignedBox3d& box) {
  const double reach = (box.center() - axis.origin).norm() + box.diagonal().norm() / 2;
  const Eigen::Vector3d margin = Eigen::Vector3d::Constant(reach * half_angle);
  return std::isfinite(Intersect(axis, {box.min() - margin, box.max() + margin}).distance);
}

}  // namespace

Renderer::Renderer(const SimulationOptions& options)
    : options_(options), scene_(BuildScene(options)), texture_(options.seed) {
  const bool rolling = options.calibration.readout.value_or(0) != 0;
  const cv::Size size = rolling ? cv::Size(4 * kTileSize, 1) : cv::Size(kTileSize, kTileSize);
  for (const RigCamera& mounted : options.calibration.cameras) {
    const std::unique_ptr<Camera> camera = MakeCamera(mounted.intrinsics);
    const cv::Rect image(0, 0, mounted.intrinsics.width, mounted.intrinsics.height);
    std::vector<Tile>& tiles = tiles_.emplace_back();
    for (int y = 0; y < image.height; y += size.height) {
      for (int x = 0; x < image.width; x += size.width) {
        tiles.push_back(MakeTile(*camera, cv::Rect({x, y}, size) & image));
      }
    }
  }
}

Renderer::Tile Renderer::MakeTile(const Camera& camera, const cv::Rect& area) {
  Tile tile;
  tile.top_row = area.y;
  for (int y = area.y; y < area.br().y; ++y) {
    for (int x = area.x; x < area.br().x; ++x) {
      const auto direction = camera.Unproject(Eigen::Vector2d(x, y));
      const auto neighbour = camera.Unproject(Eigen::Vector2d(x + 0.7, y + 0.7));
      if (!direction || !neighbour) continue;  // outside the lens's circle
      tile.rays.push_back(
          {{x, y}, direction->cast<float>(), static_cast<float>((*neighbour - *direction).norm())});
      tile.axis += *direction;
    }
  }
  tile.axis.normalize();
  for (const PixelRay& ray : tile.rays) {
    tile.half_angle = std::max(tile.half_angle, (ray.direction.cast<double>() - tile.axis).norm());
  }
  return tile;
}

std::vector<cv::Mat> Renderer::Render(const Exposure& exposure) const {
  std::vector<cv::Mat> images;
  for (int camera = 0; camera < std::ssize(tiles_); ++camera) {
    const CameraIntrinsics& intrinsics = options_.calibration.cameras[camera].intrinsics;
    cv::Mat1f radiance(intrinsics.height, intrinsics.width, 0.0F);
    std::vector<Snapshot> rows;
    for (int row = 0; exposure.at_row && row < intrinsics.height; ++row) {
      rows.push_back(exposure.at_row(camera, row));
    }
    ParallelFor(static_cast<int>(tiles_[camera].size()), [&](int i) {
      const Tile& tile = tiles_[camera][i];
      const Snapshot& snapshot = rows.empty() ? exposure.middle : rows[tile.top_row];
      DrawTile(tile, snapshot.world_from_camera[camera], snapshot.object, radiance);
    });
    images.push_back(Expose(radiance, exposure.middle.seconds, camera));
  }
  return images;
}

void Renderer::DrawTile(const Tile& tile, const Eigen::Isometry3d& world_from_camera,
                        const std::optional<MovingObject>& object, cv::Mat1f& radiance) const {
  const Eigen::Matrix3d rotation = world_from_camera.linear();
  const Ray axis{world_from_camera.translation(), rotation * tile.axis};
  std::vector<int> candidates;
  for (int box = 0; box < std::ssize(scene_.boxes); ++box) {
    if (ConeMayHit(axis, tile.half_angle, scene_.boxes[box])) candidates.push_back(box);
  }
  for (const PixelRay& pixel : tile.rays) {
    Ray ray{axis.origin, rotation * pixel.direction.cast<double>()};
    RayHit nearest;
    int surface = 0;
    double texels_per_metre = kRoomTexelsPerMetre / scene_.texture_scale;
    for (const int box : candidates) {
      if (const RayHit hit = Intersect(ray, scene_.boxes[box]); hit.distance < nearest.distance) {
        nearest = hit;
        surface = box;
      }
    }
    if (object) {
      const Ray local = object->InOwnFrame(ray);
      if (const RayHit hit = Intersect(local, object->shape); hit.distance < nearest.distance) {
        ray = local;
        nearest = hit;
        surface = static_cast<int>(scene_.boxes.size());
        texels_per_metre = kObjectTexelsPerMetre;
      }
    }
    if (std::isfinite(nearest.distance)) {
      radiance(pixel.pixel) = Shade(ray, nearest, pixel.width, surface, texels_per_metre);
    }
  }
}

// Each face shows its own part of the texture, and is lit by the way it faces.
float Renderer::Shade(const Ray& ray, const RayHit& hit, float pixel_width, int surface,
                      double texels_per_metre) const {
  constexpr std::array kLight = {1.0F, 0.8F, 0.65F};
  constexpr std::array kNextAxis = {1, 2, 0, 1};
  const Eigen::Vector3f texel = (texels_per_metre * ray.At(hit.distance)).cast<float>();
  const auto incidence = static_cast<float>(ray.direction[hit.axis]);
  const auto face = static_cast<float>(6 * surface + 2 * hit.axis + (incidence > 0 ? 1 : 0));
  // A slant stretches the footprint one way only; the root keeps its area.
  const float footprint = static_cast<float>(texels_per_metre * hit.distance) * pixel_width /
                          std::sqrt(std::abs(incidence));
  return kLight[hit.axis] * texture_.Sample(texel[kNextAxis[hit.axis]] + 331 * face,
                                            texel[kNextAxis[hit.axis + 1]] + 173 * face, footprint);
}

// Each camera sets its own exposure, so a stereo pair differs in brightness.
cv::Mat Renderer::Expose(const cv::Mat1f& radiance, double seconds, int camera) const {
  const double gain = options_.FeatureLimit(seconds) == 0
                          ? 0
                          : 1 + options_.exposure_change * std::sin(0.8 * seconds + 0.5 * camera);
  const std::uint64_t index = kMaxCameras * ToNanoseconds(seconds) + camera;
  cv::Mat1f noise(radiance.size());
  cv::RNG(Random(options_.seed, RandomStream::kImageNoise, index)())
      .fill(noise, cv::RNG::NORMAL, 0, 1);
  cv::Mat image;
  cv::addWeighted(radiance, gain, noise, options_.image_noise, 0, image, CV_8U);
  return image;
}

}  // namespace marvio
