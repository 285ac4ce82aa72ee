#include "marvio/tools/recordings/repair_notes.h"

#include <fmt/core.h>

namespace marvio {

void NoteRepairs(Sequence& sequence) {
  if (sequence.repairs.imu_packet_size > 0) {
    sequence.notes.push_back(fmt::format(
        "{}: the samples are stamped on arrival, in packets of about {}, and get even stamps",
        sequence.imu_source, sequence.repairs.imu_packet_size));
  }
  for (const std::string& place : sequence.repairs.cut_off) {
    sequence.notes.push_back(place + ": the last row is cut off, and is left out");
  }
}

}  // namespace marvio
