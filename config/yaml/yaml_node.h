#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace marvio {

// A YAML value that knows where it was written. Whatever is asked of it and does not hold throws
// an InputError that names file, line and key.
struct YamlNode {
  enum class Kind : std::uint8_t { kEmpty, kScalar, kList, kMap };

  Kind kind = Kind::kEmpty;
  std::shared_ptr<const std::filesystem::path> file;
  int line = 1;
  std::string key;  // in the map that holds it or its list
  std::string scalar;
  std::vector<YamlNode> children;
  std::vector<std::string> notes;  // only in a root: what the parser passed over

  // Null if absent. A key that differs only in case or punctuation is refused, not passed over.
  [[nodiscard]] const YamlNode* Find(std::string_view child_key) const;
  [[nodiscard]] const YamlNode& At(std::string_view child_key) const;

  [[nodiscard]] const std::string& Text() const;
  [[nodiscard]] double Number() const;  // finite
  [[nodiscard]] int Integer() const;
  [[nodiscard]] bool Flag() const;  // true, yes, on or 1; false, no, off or 0
  [[nodiscard]] std::vector<double> Numbers() const;
  [[nodiscard]] std::vector<double> Numbers(std::size_t count) const;
  [[nodiscard]] std::filesystem::path Path() const;  // absolute; written relative to the file

  // "file:line: key: text"
  [[nodiscard]] std::string Message(std::string_view text) const;
  [[noreturn]] void Fail(std::string_view cause) const;
};

// Refuses what YAML libraries pass over in silence: a key given twice and a second document.
// A file that begins with %YAML may be in cv::FileStorage's dialect. There, as for OpenCV, the
// first of two equal keys counts, and the second gets a note.
YamlNode ParseYaml(std::string text, const std::filesystem::path& file);
YamlNode ReadYamlFile(const std::filesystem::path& file);

// A scalar that reads back as `text`.
std::string YamlString(const std::string& text);

}  // namespace marvio
