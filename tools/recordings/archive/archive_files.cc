#include "marvio/tools/recordings/archive/archive_files.h"

#include "marvio/config/input_error.h"

namespace marvio {
namespace {

std::string NormalAbsolutePath(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

// Replaces the first link in `name` by its target. False if there is none.
bool FollowMemberLink(const ArchiveReader::Members& members, std::string& name) {
  for (std::size_t end = 0; end < name.size();) {
    end = std::min(name.find('/', end + 1), name.size());
    const auto member = members.find(std::string_view(name).substr(0, end));
    if (member != members.end() && !member->second.link.empty()) {
      name.replace(0, end, member->second.link);
      return true;
    }
  }
  return false;
}

}  // namespace

ArchiveFiles::ArchiveFiles(const std::filesystem::path& file)
    : reader_(file), prefix_(NormalAbsolutePath(file) + '/') {}

bool ArchiveFiles::Encloses(const std::filesystem::path& path) const {
  return !path.empty() && NormalAbsolutePath(path).starts_with(prefix_);
}

std::string ArchiveFiles::Resolve(const std::filesystem::path& path) const {
  std::string name = NormalAbsolutePath(path);
  if (!name.starts_with(prefix_)) return "";
  name.erase(0, prefix_.size());
  constexpr int kMostLinks = 16;
  for (int links = 0; links <= kMostLinks; ++links) {
    if (!FollowMemberLink(reader_.members(), name)) return name;
  }
  return "";
}

bool ArchiveFiles::Exists(const std::filesystem::path& path) const {
  const std::string name = Resolve(path);
  const ArchiveReader::Members& members = reader_.members();
  const auto first_within = members.lower_bound(name + '/');
  return members.contains(name) ||
         (first_within != members.end() && first_within->first.starts_with(name + '/'));
}

std::string ArchiveFiles::Read(const std::filesystem::path& file, std::size_t max_mebibytes) const {
  const auto member = reader_.members().find(Resolve(file));
  if (member == reader_.members().end()) {
    throw InputError("{}: no such file in the archive", file.string());
  }
  return reader_.Read(member->second, file, max_mebibytes);
}

GrayImage ArchiveFiles::ReadImage(const std::string& file, cv::Size size) const {
  constexpr std::size_t kMaxImageMebibytes = 256;
  std::string bytes;
  try {
    bytes = Read(file, kMaxImageMebibytes);
  } catch (const InputError& error) {
    return {nullptr, {}, error.what()};
  }
  return DecodeGrayImage(bytes, file, size);
}

}  // namespace marvio
