#include <opencv2/core.hpp>
#include <random>

#include "marvio/config/yaml/yaml_node.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

void ExpectSameTree(const YamlNode& ours, const cv::FileNode& theirs) {
  if (theirs.isString()) {
    EXPECT_EQ(ours.Text(), theirs.string());
  } else if (theirs.isInt() || theirs.isReal()) {
    EXPECT_EQ(ours.Number(), theirs.real());
  } else {
    ASSERT_EQ(ours.kind, theirs.isMap() ? YamlNode::Kind::kMap : YamlNode::Kind::kList);
    ASSERT_EQ(ours.children.size(), theirs.size());
    for (int i = 0; const YamlNode& child : ours.children) {
      ExpectSameTree(child, theirs.isMap() ? theirs[child.key] : theirs[i++]);
    }
  }
}

TEST(OpenCvYaml, AnySpacingGivesWhatFileStorageReads) {
  // Each ~ becomes up to two spaces, and each $ a comment or nothing.
  const std::string pattern = R"(%YAML:1.0
num_of_cam~:~1~$
td:~-4.e-3~$
topic:~"/cam#0: \"raw\""~$
quote:~'it''s'~$
path:~@home/a#b
model_type:~PINHOLE
distortion:~$
   k1:~-.25~$
   k2~:~+1e-2~$
flow:~{~fx:~230~,~size:~[~640,~480~],~name:~a:b~}~$
pose:~!!opencv-matrix $
   rows:~1~$
   dt:~d
   data:~[~0.,~-1,~$
      2.5~$
      ,3~]~$
rows:~$
  -~[1,~2]~$
  -~[3,~4]~$
)";
  std::mt19937 random(7);
  for (int trial = 0; trial < 100; ++trial) {
    std::string text;
    for (const char c : pattern) {
      if (c == '~') {
        text.append(random() % 3, ' ');
      } else if (c == '$') {
        text += random() % 2 == 0 ? "" : "#it's: [a \"note";
      } else {
        text += c;
      }
    }
    if (trial % 2 == 0) text = Replaced(text, "\n", "\r\n");
    SCOPED_TRACE(text);
    const cv::FileStorage storage(text, cv::FileStorage::READ | cv::FileStorage::MEMORY);
    const YamlNode root = ParseYaml(text, "vins.yaml");
    ExpectSameTree(root, storage.root());
    ASSERT_EQ(root.At("rows").line, 18);
  }
}

TEST(OpenCvYaml, AStringMayHoldColonsAndBackslashes) {
  const YamlNode root = ParseYaml(
      "\xEF\xBB\xBF%YAML:1.0\n---\na:\"C:\\Users\\me\"\nb: see: this # one\nc:pinhole # lens", "a");
  EXPECT_EQ(root.At("a").Text(), "C:\\Users\\me");
  EXPECT_EQ(root.At("b").Text(), "see: this");
  EXPECT_EQ(root.At("c").Text(), "pinhole");
}

TEST(OpenCvYaml, AFaultIsShownAsItWasWritten) {
  EXPECT_THAT(Refusal([] { ParseYaml("%YAML:1.0\na:1\nb:[1,2}\n", "vins.yaml"); }),
              testing::MatchesRegex("vins.yaml:3: not valid YAML .*'b:.1,2.'"));
}

}  // namespace
}  // namespace marvio
