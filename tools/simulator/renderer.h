#pragma once

#include <opencv2/core/mat.hpp>
#include <vector>

#include "marvio/tools/simulator/scene.h"
#include "marvio/tools/simulator/texture.h"

namespace marvio {

// Draws the scene by casting one ray for each pixel, which serves every camera model alike.
class Renderer {
 public:
  explicit Renderer(const SimulationOptions& options);

  // One CV_8UC1 image for each camera.
  [[nodiscard]] std::vector<cv::Mat> Render(const Exposure& exposure) const;

 private:
  struct PixelRay {
    cv::Point pixel;
    Eigen::Vector3f direction;
    float width = 0;  // the angle that the pixel spans
  };

  // Pixels that are exposed at once and whose rays lie in one cone. Most boxes miss that cone and
  // need no test.
  struct Tile {
    int top_row = 0;
    std::vector<PixelRay> rays;
    Eigen::Vector3d axis = Eigen::Vector3d::Zero();
    double half_angle = 0;
  };

  static Tile MakeTile(const Camera& camera, const cv::Rect& area);
  void DrawTile(const Tile& tile, const Eigen::Isometry3d& world_from_camera,
                const std::optional<MovingObject>& object, cv::Mat1f& radiance) const;
  [[nodiscard]] float Shade(const Ray& ray, const RayHit& hit, float pixel_width, int surface,
                            double texels_per_metre) const;
  [[nodiscard]] cv::Mat Expose(const cv::Mat1f& radiance, double seconds, int camera) const;

  SimulationOptions options_;
  Scene scene_;
  Texture texture_;
  std::vector<std::vector<Tile>> tiles_;  // for each camera
};

}  // namespace marvio
