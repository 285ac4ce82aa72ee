// The only place where the library meets yaml-cpp.

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/config/yaml/opencv_yaml.h"
#include "marvio/config/yaml/yaml_node.h"

namespace marvio {
namespace {

constexpr std::size_t kMaxYamlMebibytes = 1;
constexpr std::size_t kMaxYamlDepth = 32;
constexpr int kMaxYamlValues = 10000;
constexpr std::size_t kMaxYamlValueLength = 4096;

// Turns the parser's events into a tree. Aliases become copies, which count towards the limits.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const std::filesystem::path& file, bool keys_may_repeat)
      : file_(std::make_shared<const std::filesystem::path>(file)),
        keys_may_repeat_(keys_may_repeat) {
    root_.file = file_;
  }

  YamlNode TakeRoot() {
    root_.notes = std::move(notes_);
    return std::move(root_);
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Close(MakeNode(YamlNode::Kind::kEmpty, mark), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    YamlNode node = MakeNode(YamlNode::Kind::kScalar, mark);
    if (value.size() > kMaxYamlValueLength) {
      node.Fail(fmt::format("a value is longer than the limit of {} bytes", kMaxYamlValueLength));
    }
    node.scalar = value;
    Close(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) {
      MakeNode(YamlNode::Kind::kEmpty, mark).Fail("an alias refers to the value that holds it");
    }
    CountCopy(target->second, open_.size());
    Close(target->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({MakeNode(YamlNode::Kind::kList, mark), anchor, std::nullopt});
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({MakeNode(YamlNode::Kind::kMap, mark), anchor, std::nullopt});
  }

  void OnSequenceEnd() override { OnMapEnd(); }

  void OnMapEnd() override {
    Collection done = std::move(open_.back());
    open_.pop_back();
    Close(std::move(done.node), done.anchor);
  }

 private:
  struct Collection {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key;  // whose value comes next
  };

  YamlNode MakeNode(YamlNode::Kind kind, const YAML::Mark& mark) {
    YamlNode node;
    node.kind = kind;
    node.file = file_;
    node.line = mark.line + 1;
    if (!open_.empty()) {
      const Collection& parent = open_.back();
      node.key = parent.key ? parent.key->scalar : parent.node.key;
    }
    CountCopy(node, open_.size());
    return node;
  }

  void CountCopy(const YamlNode& node, std::size_t depth) {
    if (depth > kMaxYamlDepth) {
      node.Fail(fmt::format("nested deeper than the limit of {} levels", kMaxYamlDepth));
    }
    if (++values_ > kMaxYamlValues) {
      node.Fail(fmt::format("the file has more than the limit of {} values", kMaxYamlValues));
    }
    for (const YamlNode& child : node.children) CountCopy(child, depth + 1);
  }

  void Close(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (!open_.empty()) {
      Attach(std::move(node), open_.back());
    } else if (root_.kind == YamlNode::Kind::kEmpty) {
      root_ = std::move(node);
    } else if (node.kind != YamlNode::Kind::kEmpty) {
      node.Fail("a second YAML document starts here; remove the '---' or mend the indentation");
    }
  }

  void Attach(YamlNode node, Collection& parent) {
    if (parent.node.kind == YamlNode::Kind::kMap) {
      if (!parent.key) {
        parent.key = std::move(node);
        return;
      }
      node.key = parent.key->scalar;
      node.line = parent.key->line;
      parent.key.reset();
      // For YAML, {fx: 458,6} is an fx of 458 and a key 6 without a value.
      if (node.kind == YamlNode::Kind::kEmpty && ParseNumber<double>(node.key)) {
        node.Fail("a number without a key; write decimals with a point, not a comma");
      }
      for (const YamlNode& other : parent.node.children) {
        if (other.key != node.key) continue;
        const std::string twice = fmt::format("given twice, first on line {}", other.line);
        if (!keys_may_repeat_) node.Fail(twice);
        notes_.push_back(node.Message(twice + "; the first counts, as in OpenCV"));
        return;
      }
    }
    parent.node.children.push_back(std::move(node));
  }

  std::shared_ptr<const std::filesystem::path> file_;
  bool keys_may_repeat_;
  std::vector<std::string> notes_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  YamlNode root_;
  int values_ = 0;
};

std::string LineOf(std::string_view text, int index) {
  const std::vector<std::string> lines = Split(text, '\n');
  return index >= 0 && index < std::ssize(lines) ? lines[index] : "";
}

}  // namespace

YamlNode ParseYaml(std::string text, const std::filesystem::path& file) {
  // yaml-cpp does not end a line at a lone CR, so one comment would swallow such a file.
  if (text.find('\n') == std::string::npos) std::replace(text.begin(), text.end(), '\r', '\n');
  // Text that was copied from a web page may have a no-break space after its keys.
  constexpr std::string_view kNoBreakAfterKey = ":\xC2\xA0";
  for (std::size_t at = 0; (at = text.find(kNoBreakAfterKey, at)) != std::string::npos;) {
    text.replace(at, kNoBreakAfterKey.size(), ": ");
  }
  const bool is_opencv = IsOpenCvYaml(text);
  std::istringstream stream(is_opencv ? ToStandardYaml(text) : text);
  TreeBuilder builder(file, is_opencv);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const std::string line = LineOf(text, error.mark.line);
    throw InputError("{}:{}: not valid YAML ({}): {}", file.string(), error.mark.line + 1,
                     line.starts_with('\t') ? "indent with spaces, not tabs" : error.msg,
                     Quoted(line));
  }
  return builder.TakeRoot();
}

YamlNode ReadYamlFile(const std::filesystem::path& file) {
  return ParseYaml(ReadTextFile(file, kMaxYamlMebibytes), file);
}

std::string YamlString(const std::string& text) {
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << text;
  return emitter.c_str();
}

}  // namespace marvio
