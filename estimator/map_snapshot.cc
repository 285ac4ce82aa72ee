#include "marvio/estimator/map_snapshot.h"

#include "marvio/estimator/map/map_file.h"
#include "marvio/estimator/map/mapper.h"

namespace marvio {

MapSnapshot::MapSnapshot(Mapper mapper) : mapper_(std::make_unique<Mapper>(std::move(mapper))) {}
MapSnapshot::~MapSnapshot() = default;
MapSnapshot::MapSnapshot(MapSnapshot&& other) noexcept = default;
MapSnapshot& MapSnapshot::operator=(MapSnapshot&& other) noexcept = default;

std::vector<NavState> MapSnapshot::Refine(const Progress& progress) {
  return mapper_->Refine(progress);
}

void MapSnapshot::Save(const std::filesystem::path& file) const {
  SaveMapFile(mapper_->map(), file);
}

MapModel MapSnapshot::Model() const {
  const Map& map = mapper_->map();
  MapModel model;
  for (const MapKeyframe& keyframe : map.keyframes) {
    MapModel::Image image{keyframe.image_stamp, keyframe.lens, keyframe.MapFromCamera(), {}};
    for (const MapObservation& seen : keyframe.observations) {
      image.features.push_back({seen.landmark, seen.pixel.cast<double>()});
    }
    model.images.push_back(std::move(image));
  }
  for (const MapLandmark& landmark : map.landmarks) {
    constexpr int kMiddle = (StoredPatch::kSide + 1) * (StoredPatch::kSide / 2 - 1);
    model.points.push_back({map.PointOf(landmark), landmark.patch.pixels[kMiddle]});
  }
  return model;
}

}  // namespace marvio
