#include "marvio/estimator/map/map_file.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <fstream>

#include "marvio/estimator/map/whole_file.h"

namespace marvio {
namespace {

constexpr std::string_view kMapMagic = "marvio map\n";
constexpr std::uint32_t kMapFormat = 1;
constexpr std::uintmax_t kLargestMapFile = 4ULL << 30;

static_assert(std::endian::native == std::endian::little);

// FNV-1a.
std::uint64_t MapChecksum(std::string_view bytes) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

// The one list of what is saved, for both directions.
template <class Archive>
void TransferKeyframe(Archive& archive, auto& keyframe) {
  auto& lens = keyframe.lens;
  archive(keyframe.image_stamp, keyframe.map_from_imu.matrix(), keyframe.imu_from_camera.matrix(),
          keyframe.depth, keyframe.drift.position, keyframe.drift.yaw);
  archive(lens.model, lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy, lens.distortion,
          lens.xi, lens.alpha, lens.beta);
  archive.List(keyframe.observations, [&](auto& seen) { archive(seen.landmark, seen.pixel); });
  archive.List(keyframe.descriptors, [&](auto& descriptor) { archive(descriptor); });
}

template <class Archive>
void TransferMap(Archive& archive, auto& map) {
  archive.List(map.keyframes, [&](auto& keyframe) { TransferKeyframe(archive, keyframe); });
  archive.List(map.landmarks, [&](auto& landmark) {
    archive(landmark.host, landmark.ray.eye, landmark.ray.direction, landmark.inverse_distance,
            landmark.sigma, landmark.patch.pixels, landmark.patch.centre, landmark.patch_axes);
  });
}

struct MapWriter {
  // Each is a number, or an array or a matrix of them.
  void operator()(const auto&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  }
  void List(const auto& items, auto transfer) {
    (*this)(static_cast<std::uint32_t>(items.size()));
    for (const auto& item : items) transfer(item);
  }

  std::string bytes{kMapMagic};
};

struct MapReader {
  void operator()(auto&... values) { (Read(&values, sizeof(values)), ...); }
  void List(auto& items, auto transfer) {
    std::uint32_t count = 0;
    (*this)(count);
    while (items.size() < count) transfer(items.emplace_back());
  }
  void Read(void* value, std::size_t size) {
    if (size > rest.size()) throw std::invalid_argument("it is cut short");
    std::memcpy(value, rest.data(), size);
    rest.remove_prefix(size);
  }

  std::string_view rest;
};

bool IsRigidPose(const Eigen::Isometry3d& pose) {
  return pose.translation().norm() < 1e9 && pose.matrix().allFinite() &&
         pose.linear().isUnitary(1e-6);
}

// A checksum shows damage, but not what another program may have written.
bool IsSoundMap(const Map& map) {
  const auto is_index = [](int index, const auto& list) {
    return index >= 0 && index < std::ssize(list);
  };
  const auto is_sound_keyframe = [&](const MapKeyframe& keyframe) {
    return IsRigidPose(keyframe.map_from_imu) && IsRigidPose(keyframe.imu_from_camera) &&
           keyframe.lens.model <= CameraModel::kFieldOfView && keyframe.depth > 0 &&
           keyframe.drift.position >= 0 && keyframe.drift.yaw >= 0 &&
           keyframe.descriptors.size() == keyframe.observations.size() &&
           std::ranges::all_of(keyframe.observations, [&](const MapObservation& seen) {
             return is_index(seen.landmark, map.landmarks) && seen.pixel.allFinite();
           });
  };
  const auto is_sound_landmark = [&](const MapLandmark& landmark) {
    return is_index(landmark.host, map.keyframes) && landmark.ray.eye.allFinite() &&
           landmark.ray.direction.isUnitary(1e-6) && landmark.patch_axes.allFinite() &&
           std::isfinite(landmark.inverse_distance + landmark.sigma);
  };
  return std::ranges::all_of(map.keyframes, is_sound_keyframe) &&
         std::ranges::all_of(map.landmarks, is_sound_landmark);
}

Map ParseMap(std::string_view bytes) {
  if (!bytes.starts_with(kMapMagic)) throw std::invalid_argument("this is not a map of marvio's");
  MapReader reader{bytes.substr(kMapMagic.size())};
  std::uint32_t format = 0;
  reader(format);
  if (format != kMapFormat) {
    throw std::invalid_argument(fmt::format(
        "it is in format {}, and this marvio reads {}; use a later one", format, kMapFormat));
  }
  Map map;
  TransferMap(reader, map);
  const std::uint64_t expected = MapChecksum(bytes.substr(0, bytes.size() - reader.rest.size()));
  std::uint64_t checksum = 0;
  reader(checksum);
  if (checksum != expected || !reader.rest.empty() || !IsSoundMap(map)) {
    throw std::invalid_argument("it is damaged");
  }
  if (map.keyframes.empty()) {
    throw std::invalid_argument("it is empty, since its run mapped nothing");
  }
  map.loaded = std::ssize(map.keyframes);
  return map;
}

}  // namespace

void SaveMapFile(const Map& map, const std::filesystem::path& file) {
  MapWriter writer;
  writer(kMapFormat);
  TransferMap(writer, map);
  writer(MapChecksum(writer.bytes));
  WriteWholeFile(file, writer.bytes);
}

Map LoadMapFile(const std::filesystem::path& file) {
  try {
    std::error_code error;
    const std::uintmax_t size = file_size(file, error);
    if (error) throw std::invalid_argument(error.message());
    if (size > kLargestMapFile) throw std::invalid_argument("it is over the limit of 4 GiB");
    std::string bytes(size, '\0');
    if (!std::ifstream(file, std::ios::binary).read(bytes.data(), size)) {
      throw std::invalid_argument("it cannot be read");
    }
    return ParseMap(bytes);
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument(fmt::format("{}: {}", file.string(), fault.what()));
  }
}

}  // namespace marvio
