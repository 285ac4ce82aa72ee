#include "marvio/tools/output/colmap_model.h"

#include <fmt/format.h>

#include <ranges>

#include "marvio/tools/output/run_folder.h"

namespace marvio {
namespace {

// COLMAP puts (0, 0) at the corner of the first pixel, not at its centre.
constexpr double kColmapPixelShift = 0.5;

// An image's camera as COLMAP can describe it. A lens that it does not know becomes the pinhole of
// the undistorted image.
class ColmapCamera {
 public:
  explicit ColmapCamera(const CameraIntrinsics& lens) : true_(MakeCamera(lens)) {
    CameraIntrinsics written = lens;
    switch (lens.model) {
      case CameraModel::kPinhole:
        model_ = {"FULL_OPENCV", 8};
        break;
      case CameraModel::kEquidistant:
        model_ = {"OPENCV_FISHEYE", 4};
        break;
      case CameraModel::kFieldOfView:
        model_ = {"FOV", 1};
        break;
      default:
        written = {CameraModel::kPinhole, lens.width, lens.height, true_->FocalLength(),
                   true_->FocalLength(),  lens.cx,    lens.cy};
    }
    written_ = MakeCamera(written);
  }

  [[nodiscard]] std::string Line(int id) const {
    const CameraIntrinsics& lens = written_->intrinsics();
    std::vector parameters = {lens.fx, lens.fy, lens.cx + kColmapPixelShift,
                              lens.cy + kColmapPixelShift};
    parameters.append_range(lens.distortion | std::views::take(model_.second));
    return fmt::format("{} {} {} {} {}\n", id, model_.first, lens.width, lens.height,
                       fmt::join(parameters, " "));
  }

  // Empty for what lies behind the image's plane, where COLMAP projects nothing.
  [[nodiscard]] std::optional<Eigen::Vector2d> PixelOf(const Eigen::Vector3d& direction) const {
    if (direction.z() < 0.1 * direction.norm()) return std::nullopt;
    return written_->Project(direction, nullptr).transform([](const Eigen::Vector2d& pixel) {
      return Eigen::Vector2d(pixel.array() + kColmapPixelShift);
    });
  }
  [[nodiscard]] std::optional<Eigen::Vector2d> PixelOf(const MapModel::Feature& feature) const {
    return true_->Unproject(feature.pixel).and_then([&](const Eigen::Vector3d& ray) {
      return PixelOf(ray);
    });
  }

 private:
  std::unique_ptr<Camera> true_;
  std::unique_ptr<Camera> written_;
  std::pair<const char*, int> model_{"PINHOLE", 0};  // with its number of distortion coefficients
};

struct ColmapTrack {
  std::string elements;
  int length = 0;
  double error = 0;  // summed
};

}  // namespace

void WriteColmapModel(const MapModel& model, const std::filesystem::path& folder) {
  struct Seen {
    int point;
    Eigen::Vector2d pixel;
  };
  std::string cameras = "# CAMERA_ID MODEL WIDTH HEIGHT PARAMS[]\n";
  std::vector<std::vector<Seen>> seen_in(model.images.size());
  std::vector<ColmapTrack> tracks(model.points.size());
  for (const auto& [index, image] : std::views::enumerate(model.images)) {
    const ColmapCamera camera(image.lens);
    cameras += camera.Line(index + 1);
    for (const MapModel::Feature& feature : image.features) {
      const Eigen::Vector3d point =
          image.map_from_camera.inverse() * model.points[feature.point].position;
      const std::optional<Eigen::Vector2d> pixel = camera.PixelOf(feature);
      const std::optional<Eigen::Vector2d> projected = camera.PixelOf(point);
      constexpr double kLargestError = 4;  // pixels; COLMAP's own limit
      if (!pixel || !projected || (*pixel - *projected).norm() > kLargestError) continue;
      ColmapTrack& track = tracks[feature.point];
      track.elements += fmt::format(" {} {}", index + 1, seen_in[index].size());
      track.error += (*pixel - *projected).norm();
      ++track.length;
      seen_in[index].push_back({feature.point, *pixel});
    }
  }

  std::string images = "# IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME, then (X Y POINT3D_ID)[]\n";
  for (const auto& [index, image] : std::views::enumerate(model.images)) {
    const Eigen::Isometry3d camera_from_map = image.map_from_camera.inverse();
    const Eigen::Quaterniond turn(camera_from_map.linear());
    images += fmt::format("{0} {1} {2} {3} {0} {4}.png\n", index + 1, turn.w(),
                          fmt::join(turn.vec(), " "), fmt::join(camera_from_map.translation(), " "),
                          image.stamp);
    std::vector<std::string> features;
    for (const auto& [point, pixel] : seen_in[index]) {
      features.push_back(fmt::format("{:.3f} {}", fmt::join(pixel, " "),
                                     tracks[point].length > 1 ? point + 1 : -1));
    }
    images += fmt::format("{}\n", fmt::join(features, " "));
  }

  std::string points = "# POINT3D_ID X Y Z R G B ERROR (IMAGE_ID POINT2D_IDX)[]\n";
  for (const auto& [index, point] : std::views::enumerate(model.points)) {
    const ColmapTrack& track = tracks[index];
    if (track.length < 2) continue;
    points +=
        fmt::format("{0} {1} {2} {2} {2} {3:.3f}{4}\n", index + 1, fmt::join(point.position, " "),
                    point.gray, track.error / track.length, track.elements);
  }
  CreateFolder(folder);
  WriteWholeFile(folder / "cameras.txt", cameras);
  WriteWholeFile(folder / "images.txt", images);
  WriteWholeFile(folder / "points3D.txt", points);
}

}  // namespace marvio
