#include "marvio/config/yaml/yaml_node.h"

#include <cctype>
#include <cmath>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"

namespace marvio {

namespace {

std::string LettersAndDigits(std::string_view key) {
  std::string letters = Lowercase(key);
  std::erase_if(letters, [](unsigned char c) { return std::isalnum(c) == 0; });
  return letters;
}

}  // namespace

const YamlNode* YamlNode::Find(std::string_view child_key) const {
  if (kind != Kind::kMap) return nullptr;
  for (const YamlNode& child : children) {
    if (child.key == child_key) return &child;
  }
  const std::string letters = LettersAndDigits(child_key);
  for (const YamlNode& child : children) {
    if (LettersAndDigits(child.key) == letters) {
      child.Fail(fmt::format("write it as '{}'", child_key));
    }
  }
  return nullptr;
}

const YamlNode& YamlNode::At(std::string_view child_key) const {
  const YamlNode* child = Find(child_key);
  if (child == nullptr) Fail(fmt::format("'{}' is missing", child_key));
  return *child;
}

const std::string& YamlNode::Text() const {
  if (kind == Kind::kEmpty) Fail("the value is missing");
  if (kind != Kind::kScalar) Fail("expected a single value, not a list or 'key: value'");
  return scalar;
}

double YamlNode::Number() const {
  const auto number = ParseNumber<double>(Text());
  if (!number || !std::isfinite(*number)) Fail(Quoted(scalar) + " is not a finite number");
  return *number;
}

int YamlNode::Integer() const {
  const double number = Number();
  if (number != std::round(number)) Fail(Quoted(scalar) + " is not a whole number");
  if (std::abs(number) > 1e9) Fail(Quoted(scalar) + " is too large");
  return static_cast<int>(number);
}

bool YamlNode::Flag() const {
  const std::string word = Lowercase(Text());
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  Fail(Quoted(scalar) + " is neither true nor false");
}

std::vector<double> YamlNode::Numbers() const {
  if (kind != Kind::kList) Fail("expected a list of numbers, as in [1.0, 2.0]");
  std::vector<double> numbers;
  numbers.reserve(children.size());
  for (const YamlNode& child : children) numbers.push_back(child.Number());
  return numbers;
}

std::vector<double> YamlNode::Numbers(std::size_t count) const {
  std::vector<double> numbers = Numbers();
  if (numbers.size() != count) {
    Fail(fmt::format("expected {} numbers, found {}", count, numbers.size()));
  }
  return numbers;
}

std::filesystem::path YamlNode::Path() const {
  return std::filesystem::absolute(*file).parent_path() / Text();
}

std::string YamlNode::Message(std::string_view text) const {
  return fmt::format("{}:{}: {}{}{}", file->string(), line, Printable(key), key.empty() ? "" : ": ",
                     text);
}

void YamlNode::Fail(std::string_view cause) const { throw InputError("{}", Message(cause)); }

}  // namespace marvio
