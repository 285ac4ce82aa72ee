#include "marvio/tools/simulator/renderer.h"

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "marvio/tools/simulator/simulation.h"

namespace marvio {
namespace {

double GreyAt(const cv::Mat& image, const Eigen::Vector2d& pixel) {
  cv::Mat1f grey;
  cv::getRectSubPix(image, {1, 1}, cv::Point2d(pixel.x(), pixel.y()), grey, CV_32F);
  return grey(0, 0);
}

// The median difference in grey between the first and last sighting of the tracks, whose last
// pixel is moved by `shift`.
double GreyChange(const std::vector<SimulatedFrame>& frames, const Renderer& renderer,
                  Simulation& simulation, const Eigen::Vector2d& shift) {
  const cv::Mat before = renderer.Render(simulation.ExposureAt(frames.front().truth))[0];
  const cv::Mat after = renderer.Render(simulation.ExposureAt(frames.back().truth))[1];
  std::vector<double> changes;
  for (const FeatureObservation& last : frames.back().observations) {
    const auto& firsts = frames.front().observations;
    const auto first = std::ranges::find(firsts, last.track, &FeatureObservation::track);
    if (last.camera == 0 || first == firsts.end()) continue;
    changes.push_back(std::abs(GreyAt(before, first->pixel) - GreyAt(after, last.pixel + shift)));
  }
  std::ranges::sort(changes);
  return changes.at(changes.size() / 2);
}

TEST(Renderer, ImagesAgreeWithFeatureObservationsInEveryModel) {
  for (const CameraModel model : {CameraModel::kPinhole, CameraModel::kEquidistant,
                                  CameraModel::kUnified, CameraModel::kDoubleSphere}) {
    SimulationOptions options;
    options.calibration = SimulatedCalibration(2, model);
    options.MakeNoiseless();
    options.exposure_change = 0;
    options.max_features = 1000;
    options.duration = 0.2;
    options.moving_object = {0, 1};
    Simulation simulation(options);
    std::vector<SimulatedFrame> frames;
    while (auto frame = simulation.NextFrame()) frames.push_back(*frame);

    const Renderer renderer(options);
    EXPECT_LT(2 * GreyChange(frames, renderer, simulation, {0, 0}),
              GreyChange(frames, renderer, simulation, {0.7, 0.7}));
  }
}

TEST(Renderer, DrawsEachRowAtItsOwnTime) {
  SimulationOptions options;
  options.render = true;
  options.MakeNoiseless();
  options.exposure_change = 0;
  const auto first_image = [&](double readout, double time_offset) {
    options.calibration.readout = readout;
    options.calibration.time_offset = time_offset;
    return Simulation(options).NextFrame()->images[0];
  };
  const cv::Mat rolling = first_image(0.04, 0);
  const cv::Mat early = first_image(0, -0.02);
  const cv::Mat late = first_image(0, 0.02);
  const int last = rolling.rows - 1;
  EXPECT_EQ(cv::norm(rolling.row(0), early.row(0)), 0);
  EXPECT_EQ(cv::norm(rolling.row(last), late.row(last)), 0);
  EXPECT_GT(cv::norm(rolling.row(0), late.row(0)), 0);
}

TEST(Renderer, AddsSeededNoiseAndGoesBlackWithoutFeatures) {
  SimulationOptions options;
  options.render = true;
  options.motion = MotionKind::kFromRest;
  options.exposure_change = 0;
  options.shortages = {{{0.09, 1}, 0}};
  Simulation simulation(options);
  const cv::Mat first = simulation.NextFrame()->images[0];
  const cv::Mat second = simulation.NextFrame()->images[0];
  EXPECT_NEAR(cv::norm(first, second) / std::sqrt(2 * first.total()), options.image_noise, 0.1);
  EXPECT_LT(cv::mean(simulation.NextFrame()->images[0])[0], 2);
  EXPECT_EQ(cv::norm(first, Simulation(options).NextFrame()->images[0]), 0);
}

}  // namespace
}  // namespace marvio
