#pragma once

#include <malloc.h>

namespace marvio {

// Makes the process reuse freed images and matrices. Fresh ones from the kernel cost a fault for
// every page, and giving them back interrupts the process's other threads.
inline void KeepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

}  // namespace marvio
