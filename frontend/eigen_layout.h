#pragma once

#include <Eigen/Core>

// Eigen lays out its types by the compiler's flags, so under -mavx2 an application would put the
// members of a struct elsewhere than the library does. factors/imu_types.h has the same check,
// since neither folder includes the other.
#if EIGEN_MAX_STATIC_ALIGN_BYTES != 16 || defined(EIGEN_DEFAULT_TO_ROW_MAJOR)
#error \
    "marvio needs Eigen's types column-major and aligned to 16 bytes: link the CMake target marvio::marvio or compile with -DEIGEN_MAX_ALIGN_BYTES=16, and define no EIGEN_DONT_* macro"
#endif
