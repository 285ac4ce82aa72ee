#pragma once

// What the process has used so far.

namespace marvio {

double ProcessCpuSeconds();
double ThreadCpuSeconds();     // of the caller
double PeakMemoryMegabytes();  // resident, since this program began

}  // namespace marvio
