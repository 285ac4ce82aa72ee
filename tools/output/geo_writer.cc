#include "marvio/tools/output/geo_writer.h"

#include "marvio/tools/output/rows.h"
#include "marvio/tools/output/run_folder.h"

namespace marvio {

GeoWriter::GeoWriter(const std::filesystem::path& folder, std::optional<Geodesy> geodesy)
    : geodesy_(std::move(geodesy)),
      poses_(folder / run_file::kGeo, ' '),
      table_(folder / run_file::kGeoTable, ',') {
  table_.Text("stamp,x,y,z,sigma_px,sigma_py,sigma_pz,sigma_rx,sigma_ry,sigma_rz");
  if (geodesy_) table_.Text("latitude,longitude,height");
  table_.EndLine();
}

void GeoWriter::Add(const Estimate& geo) {
  WriteTumPose(geo.state, poses_);
  table_.Integer(geo.state.stamp).Fixed(geo.state.position);
  for (int i = 0; i < kVelocity; ++i) table_.Number(std::sqrt(geo.covariance(i, i)));
  if (geodesy_) table_.Fixed(geodesy_->to_place(geo.state.position));
  table_.EndLine();
}

void GeoWriter::Flush() {
  poses_.Flush();
  table_.Flush();
}

}  // namespace marvio
