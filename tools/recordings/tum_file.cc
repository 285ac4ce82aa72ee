#include "marvio/tools/recordings/tum_file.h"

#include <cmath>
#include <sstream>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {

std::vector<NavState> ReadTumFile(const std::filesystem::path& file) {
  std::vector<NavState> states;
  std::istringstream text(ReadTextFile(file, 2048));
  while (!(text >> std::ws).eof()) {
    NavState& state = states.emplace_back();
    long double seconds = 0;  // a double would lose the last three decimals
    text >> seconds;
    for (double& coordinate : state.position) text >> coordinate;
    for (double& coefficient : state.world_from_imu.coeffs()) text >> coefficient;
    if (!text) {
      throw InputError("{}:{}: expected t x y z qx qy qz qw", file.string(), states.size());
    }
    state.stamp = std::llround(1e9L * seconds);
  }
  return states;
}

}  // namespace marvio
