#pragma once

#include "marvio/tools/recordings/bag/bag_file.h"

// The containers among which OpenBagFile() chooses. These open the file and read none of it. They
// throw InputError.

namespace marvio {

std::unique_ptr<BagFile> OpenRos1Bag(const std::filesystem::path& file);
std::unique_ptr<BagFile> OpenMcapFile(const std::filesystem::path& file);
std::unique_ptr<BagFile> OpenSqliteBag(const std::filesystem::path& file);

}  // namespace marvio
