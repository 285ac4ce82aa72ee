#include "marvio/config/yaml/opencv_yaml.h"

#include <algorithm>
#include <cctype>

#include "marvio/config/text.h"
#include "marvio/config/yaml/yaml_node.h"

namespace marvio {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kBlanks = " \t\r";

bool IsOneOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

bool StartsLikeNumber(std::string_view text) {
  const std::size_t digit = text.find_first_not_of("+-.");
  return digit <= 2 && std::isdigit(static_cast<unsigned char>(text[digit])) != 0;
}

// Copies the text token by token, and adds the spaces, quotes and escapes that YAML needs.
class YamlRewriter {
 public:
  void AddLine(std::string_view line) {
    rest_ = line;
    if (brackets_.empty()) key_may_follow_ = true;
    if (line.starts_with('%') || line.starts_with("---")) Copy(line.size());
    while (!rest_.empty()) CopyToken();
    yaml_ += '\n';
  }

  std::string TakeYaml() { return std::move(yaml_); }

 private:
  void CopyToken() {
    const char first = rest_.front();
    if (IsOneOf(first, kBlanks)) {
      Copy(rest_.find_first_not_of(kBlanks));
    } else if (first == '#') {
      yaml_ += ' ';
      Copy(rest_.size());
    } else if (IsOneOf(first, "\"'")) {
      CopyQuoted(first);
    } else if (IsOneOf(first, brackets_.empty() ? "[{" : "[{,]}")) {
      CopyPunctuation(first);
    } else if (IsOneOf(first, "!&")) {
      Copy(rest_.find_first_of(kBlanks));  // a tag or an anchor
    } else if (brackets_.empty() && key_may_follow_ && first == '-' && !StartsLikeNumber(rest_)) {
      CopyWithSpaceAfter(1);
    } else if (key_may_follow_ && IsAtKey()) {
      CopyWithSpaceAfter(rest_.find(':') + 1);
      key_may_follow_ = false;
    } else {
      CopyUnquoted();
    }
  }

  [[nodiscard]] bool IsAtKey() const {
    const std::size_t end = rest_.find_first_of(brackets_.empty() ? ":#" : ":#,]}");
    return end < rest_.size() && rest_[end] == ':';
  }

  void CopyPunctuation(char mark) {
    if (IsOneOf(mark, "[{")) brackets_ += mark;
    if (IsOneOf(mark, "]}")) brackets_.pop_back();
    key_may_follow_ = brackets_.ends_with('{');
    Copy(1);
  }

  void CopyQuoted(char quote) {
    Copy(1);
    while (!rest_.empty() && rest_.front() != quote) {
      const bool is_backslash = quote == '"' && rest_.front() == '\\';
      const bool is_escape = is_backslash && rest_.size() > 1 && IsOneOf(rest_[1], "\"\\nrt");
      if (is_backslash && !is_escape) yaml_ += '\\';
      Copy(is_escape ? 2 : 1);
    }
    Copy(1);
  }

  void CopyUnquoted() {
    // Only a number ends at a '#' with no blank before it.
    const bool is_number = StartsLikeNumber(rest_);
    std::size_t end = 1;
    while (end < rest_.size() && (brackets_.empty() || !IsOneOf(rest_[end], ",]}")) &&
           (rest_[end] != '#' || !(is_number || IsOneOf(rest_[end - 1], kBlanks)))) {
      ++end;
    }
    const std::string_view value = rest_.substr(0, rest_.find_last_not_of(kBlanks, end - 1) + 1);
    const bool needs_quotes = brackets_.empty() && (IsOneOf(value.front(), "@`%,]}") ||
                                                    value.find(':') != std::string_view::npos);
    yaml_ += needs_quotes ? YamlString(std::string(value)) : value;
    rest_.remove_prefix(value.size());
  }

  void CopyWithSpaceAfter(std::size_t count) {
    Copy(count);
    if (!rest_.empty() && !IsOneOf(rest_.front(), kBlanks)) yaml_ += ' ';
  }

  void Copy(std::size_t count) {
    yaml_ += rest_.substr(0, count);
    rest_.remove_prefix(std::min(count, rest_.size()));
  }

  std::string_view rest_;  // of the line
  std::string yaml_;
  std::string brackets_;  // that are open
  bool key_may_follow_ = true;
};

}  // namespace

bool IsOpenCvYaml(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return text.starts_with("%YAML");
}

std::string ToStandardYaml(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  YamlRewriter rewriter;
  for (const std::string& line : Split(text, '\n')) rewriter.AddLine(line);
  return rewriter.TakeYaml();
}

}  // namespace marvio
