// The Python module. It converts arguments and results, and decides nothing. docs/python.md
// describes it, and __init__.pyi has its types.

#include <pybind11/eigen.h>
#include <pybind11/functional.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <mutex>

#include "marvio/config/input_error.h"
#include "marvio/config/option_table.h"
#include "marvio/tools/run/replay.h"

namespace marvio {
namespace {

namespace py = pybind11;
using namespace py::literals;  // NOLINT(google-build-using-namespace)

using Assignments = std::vector<std::string>;
using Files = std::vector<std::filesystem::path>;
using PixelArray = py::array_t<std::uint8_t, py::array::c_style>;
using TrackArray = Eigen::Matrix<TrackId, Eigen::Dynamic, 1>;

// Python's threads may share one. Each call lets the others run meanwhile.
class SharedOdometry {
 public:
  SharedOdometry(const Calibration& calibration, const Config& config)
      : odometry_(calibration, config.odometry) {}

  template <class Use>
  auto With(Use use) {
    const py::gil_scoped_release release;
    const std::scoped_lock lock(mutex_);
    return std::invoke(use, odometry_);
  }

 private:
  std::mutex mutex_;
  Odometry odometry_;
};

// A recording's frames, one after the other.
struct FrameIterator {
  std::span<const FrameEntry> left;
  std::unique_ptr<FrameStream> stream;
};

cv::Mat ViewOf(const std::optional<PixelArray>& image) {
  if (!image) return {};
  if (image->ndim() != 2) {
    throw std::invalid_argument("an image is a grey array of rows and columns");
  }
  return {static_cast<int>(image->shape(0)), static_cast<int>(image->shape(1)), CV_8UC1,
          const_cast<std::uint8_t*>(image->data())};
}

py::object ToPython(const FrameImages& images) {
  py::list list;
  for (const GrayImage& image : images) {
    const cv::Mat& pixels = image.pixels;
    const std::vector<py::ssize_t> strides = {static_cast<py::ssize_t>(pixels.step[0]), 1};
    list.append(pixels.empty()
                    ? py::object(py::none())
                    : py::array_t<std::uint8_t>({pixels.rows, pixels.cols}, strides, pixels.ptr()));
  }
  return list;
}

py::object ToPython(const FrameFeatures& features) {
  TrackArray tracks(features.size());
  Eigen::VectorXi cameras(features.size());
  Eigen::MatrixX2d pixels(features.size(), 2);
  for (int i = 0; i < tracks.size(); ++i) {
    tracks[i] = features[i].track;
    cameras[i] = features[i].camera;
    pixels.row(i) = features[i].pixel;
  }
  return py::make_tuple(tracks, cameras, pixels);
}

FrameFeatures FeaturesOf(const TrackArray& tracks, const Eigen::VectorXi& cameras,
                         const Eigen::MatrixX2d& pixels) {
  if (cameras.size() != tracks.size() || pixels.rows() != tracks.size()) {
    throw std::invalid_argument("tracks, cameras and pixels need one row for each feature");
  }
  FrameFeatures features(tracks.size());
  for (int i = 0; i < tracks.size(); ++i) features[i] = {tracks[i], cameras[i], pixels.row(i)};
  return features;
}

std::vector<FrameResult> RunRecording(const RunInput& input, int threads) {
  const py::gil_scoped_release release;
  Odometry odometry(input.calibration, input.config.odometry);
  std::vector<FrameResult> results;
  ReplayCallbacks callbacks;
  callbacks.on_frame = [&](const ReplayedFrame& frame) { results.push_back(frame.result); };
  callbacks.on_unreadable_image = [](const std::string& fault) { throw InputError("{}", fault); };
  callbacks.before_frame = [] {
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  Replay(input, odometry, callbacks, threads);
  return results;
}

void BindSettings(py::module_& module) {
  py::class_<Config>(module, "Config")
      .def(py::init([](const std::filesystem::path& file, const Assignments& options) {
             return LoadConfigWithOverrides(file, options);
           }),
           "file"_a = "", "options"_a = Assignments())
      .def(
          "set",
          [](Config& config, const std::string& key, const py::object& value) {
            OptionTable(config).Set(key, std::string(py::str(value)));
          },
          "key"_a, "value"_a)
      .def("to_yaml", &FormatConfig, "with_help"_a = false);
  py::class_<Calibration>(module, "Calibration")
      .def(py::init([](const Files& files, std::optional<double> imu_rate) {
             CalibrationParts parts = LoadCalibration(files);
             if (imu_rate) parts.ConvertNoiseToDensity(*imu_rate);
             if (parts.noise_is_per_sample) throw InputError("VINS's noise figures need imu_rate");
             return parts.ToCalibration();
           }),
           "files"_a, "imu_rate"_a = py::none())
      .def_readwrite("time_offset", &Calibration::time_offset)
      .def_property_readonly("imu_from_camera",
                             [](const Calibration& calibration) {
                               std::vector<Eigen::Matrix4d> poses;
                               poses.reserve(calibration.cameras.size());
                               for (const RigCamera& camera : calibration.cameras) {
                                 poses.push_back(camera.imu_from_camera.matrix());
                               }
                               return poses;
                             })
      .def("to_yaml",
           [](const Calibration& calibration) { return FormatCalibration(calibration); });
}

void BindResults(py::module_& module) {
  py::class_<NavState>(module, "State")
      .def_readonly("stamp", &NavState::stamp)
      .def_readonly("position", &NavState::position)
      .def_property_readonly(
          "orientation",
          [](const NavState& state) { return Eigen::Vector4d(state.world_from_imu.coeffs()); })
      .def_readonly("velocity", &NavState::velocity)
      .def_readonly("gyro_bias", &NavState::gyro_bias)
      .def_readonly("accel_bias", &NavState::accel_bias);
  py::class_<Estimate>(module, "Estimate")
      .def_readonly("state", &Estimate::state)
      .def_readonly("covariance", &Estimate::covariance);
  py::class_<FrameResult>(module, "FrameResult")
      .def_readonly("image_stamp", &FrameResult::image_stamp)
      .def_property_readonly(
          "health",
          [](const FrameResult& result) { return kHealthNames[static_cast<int>(result.health)]; })
      .def_readonly("estimate", &FrameResult::estimate)
      .def_readonly("geo", &FrameResult::geo)
      .def_readonly("keyframe", &FrameResult::keyframe)
      .def_readonly("at_rest", &FrameResult::at_rest)
      .def_readonly("restarted", &FrameResult::restarted)
      .def_readonly("landmarks", &FrameResult::landmarks)
      .def_readonly("time_offset", &FrameResult::time_offset)
      .def_readonly("smoothed", &FrameResult::smoothed)
      .def_readonly("warnings", &FrameResult::warnings)
      .def_property_readonly(
          "features", [](const FrameResult& result) { return ToPython(result.observations); })
      .def_property_readonly("points", [](const FrameResult& result) {
        Eigen::MatrixX3d points(result.points.size(), 3);
        for (int i = 0; i < points.rows(); ++i) points.row(i) = result.points[i].position;
        return points;
      });
}

void BindOdometry(py::module_& module) {
  using Vector = const Eigen::Vector3d&;
  py::enum_<InputStatus>(module, "InputStatus")
      .value("ACCEPTED", InputStatus::kAccepted)
      .value("OUT_OF_ORDER", InputStatus::kOutOfOrder)
      .value("TOO_LATE", InputStatus::kTooLate)
      .value("IMU_STALLED", InputStatus::kImuStalled);
  const auto add_imu = [](SharedOdometry& self, Nanoseconds stamp, Vector gyro, Vector accel) {
    return self.With([&](Odometry& odometry) { return odometry.AddImu({stamp, gyro, accel}); });
  };
  const auto add_images = [](SharedOdometry& self, Nanoseconds stamp,
                             const std::vector<std::optional<PixelArray>>& images) {
    std::vector<cv::Mat> views(images.size());
    std::ranges::transform(images, views.begin(), ViewOf);
    return self.With([&](Odometry& odometry) { return odometry.AddImages(stamp, views); });
  };
  const auto add_features = [](SharedOdometry& self, Nanoseconds stamp, const TrackArray& tracks,
                               const Eigen::VectorXi& cameras, const Eigen::MatrixX2d& pixels) {
    return self.With([&](Odometry& odometry) {
      return odometry.AddFeatures(stamp, FeaturesOf(tracks, cameras, pixels));
    });
  };
  const auto add_fix = [](SharedOdometry& self, Nanoseconds stamp, Vector position,
                          const Eigen::Matrix3d& covariance) {
    return self.With(
        [&](Odometry& odometry) { return odometry.AddPositionFix({stamp, position, covariance}); });
  };
  const auto add_speed = [](SharedOdometry& self, Nanoseconds stamp, double speed) {
    return self.With([&](Odometry& odometry) { return odometry.AddWheelSpeed({stamp, speed}); });
  };
  const auto bound = [](auto member) {
    return [member](SharedOdometry& self) { return self.With(member); };
  };
  py::class_<SharedOdometry>(module, "Odometry")
      .def(py::init<const Calibration&, const Config&>(), "calibration"_a, "config"_a = Config())
      .def("add_imu", add_imu, "stamp"_a, "gyro"_a, "accel"_a)
      .def("add_images", add_images, "stamp"_a, "images"_a)
      .def("add_features", add_features, "stamp"_a, "tracks"_a, "cameras"_a, "pixels"_a)
      .def("add_position_fix", add_fix, "stamp"_a, "position"_a, "covariance"_a)
      .def("add_wheel_speed", add_speed, "stamp"_a, "speed"_a)
      .def("take_results", bound(&Odometry::TakeResults))
      .def("propagated", bound(&Odometry::Propagated))
      .def("pending_states", bound(&Odometry::PendingStates))
      .def("current_calibration", bound(&Odometry::CurrentCalibration))
      .def("reset", bound(&Odometry::Reset));
}

void BindRecording(py::module_& module) {
  py::class_<FrameIterator>(module, "Frames")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", [](FrameIterator& self) {
        if (self.left.empty()) throw py::stop_iteration();
        const Nanoseconds stamp = std::exchange(self.left, self.left.subspan(1)).front().stamp;
        return py::make_tuple(
            stamp,
            std::visit([](const auto& content) { return ToPython(content); }, self.stream->Next()));
      });
  const auto imu = [](const RunInput& input) {
    const std::vector<ImuSample>& samples = input.sequence.imu;
    Eigen::Matrix<Nanoseconds, Eigen::Dynamic, 1> stamps(samples.size());
    Eigen::Matrix<double, Eigen::Dynamic, 6, Eigen::RowMajor> values(samples.size(), 6);
    for (int i = 0; i < stamps.size(); ++i) {
      stamps[i] = samples[i].stamp;
      values.row(i) << samples[i].gyro.transpose(), samples[i].accel.transpose();
    }
    return py::make_tuple(stamps, values);
  };
  py::class_<RunInput>(module, "Recording")
      .def(py::init([](const std::filesystem::path& path, const std::filesystem::path& config,
                       const Files& calibration, const Assignments& options) {
             return LoadRunInput({path, config, calibration, options});
           }),
           "path"_a, "config"_a = "", "calibration"_a = Files(), "options"_a = Assignments())
      .def_property_readonly("config", [](const RunInput& input) { return input.config; })
      .def_property_readonly("calibration", [](const RunInput& input) { return input.calibration; })
      .def_readonly("notes", &RunInput::notes)
      .def_property_readonly("imu", imu)
      .def_property_readonly("groundtruth",
                             [](const RunInput& input) { return input.sequence.truth; })
      .def(
          "frames",
          [](const RunInput& input) {
            return FrameIterator{input.sequence.frames, OpenFrames(input, 0)};
          },
          py::keep_alive<0, 1>())
      .def("run", RunRecording, "threads"_a = 0);
}

}  // namespace
}  // namespace marvio

PYBIND11_MODULE(marvio, module) {
#if PYBIND11_VERSION_HEX < 0x020C0000
  // It would crash at the first array.
  if (std::stoi(pybind11::str(pybind11::module_::import("numpy").attr("__version__"))) > 1) {
    throw pybind11::import_error("this build's pybind11 is too old for NumPy 2; use pip install .");
  }
#endif
  module.attr("__version__") = MARVIO_VERSION;
  pybind11::register_exception<marvio::InputError>(module, "InputError", PyExc_ValueError);
  marvio::BindSettings(module);
  marvio::BindResults(module);
  marvio::BindOdometry(module);
  marvio::BindRecording(module);
}
