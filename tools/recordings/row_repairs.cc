#include "marvio/tools/recordings/row_repairs.h"

#include "marvio/estimator/input/packet_clock.h"

namespace marvio {

void RepairImuStamps(std::vector<ImuSample>& samples, const std::string& source,
                     RowRepairs& repairs) {
  const std::size_t count = samples.size();
  if (const auto rhythm = RestampPackets(samples)) repairs.imu_packet_size = rhythm->size;
  repairs.duplicates += static_cast<int>(count - samples.size());
  DropRepeatedStamps(samples, source, repairs);
}

}  // namespace marvio
