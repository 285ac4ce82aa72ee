#pragma once

#include <string>
#include <string_view>

// VINS and OpenVINS read their files with cv::FileStorage, which accepts more than YAML does: no
// space after a colon or a dash or before a comment, and colons and backslashes anywhere in a
// string. It is not used here, because it keeps no line numbers for messages, takes a comment for
// part of the word before it, and refuses Kalibr's indentation.

namespace marvio {

// Whether the text begins with %YAML, as cv::FileStorage demands.
bool IsOpenCvYaml(std::string_view text);

// The same keys and values in standard YAML, each on the line where it was.
std::string ToStandardYaml(std::string_view text);

}  // namespace marvio
