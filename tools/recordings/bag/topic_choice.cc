#include "marvio/tools/recordings/bag/topic_choice.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "marvio/config/input_error.h"
#include "marvio/config/text.h"
#include "marvio/tools/output/shell_quote.h"

namespace marvio {
namespace {

using Topics = std::vector<const BagTopic*>;

template <class Predicate>
Topics TopicsWhere(const Topics& topics, Predicate fits) {
  const auto is_kept = [&](const BagTopic* topic) { return std::invoke(fits, *topic); };
  return topics | std::views::filter(is_kept) | std::ranges::to<Topics>();
}

bool HasImu(const BagTopic& topic) { return !topic.imu.empty(); }
bool HasFixes(const BagTopic& topic) { return !topic.fixes.empty(); }
bool HasCameraInfo(const BagTopic& topic) { return topic.camera_info.has_value(); }

// A topic of one sensor has zeros for the other.
bool HasGyro(const BagTopic& topic) {
  return std::ranges::any_of(topic.imu, [](const ImuSample& s) { return !s.gyro.isZero(0); });
}
bool HasAccel(const BagTopic& topic) {
  return std::ranges::any_of(topic.imu, [](const ImuSample& s) { return !s.accel.isZero(0); });
}

bool IsDepthTopic(const BagTopic& topic) {
  const std::string encoding = Lowercase(topic.encoding);
  return encoding.starts_with("32f") || encoding.contains("depth") ||
         (Lowercase(topic.name).contains("depth") && encoding.contains("16"));
}

bool IsNamedLikeTruth(const BagTopic& topic) {
  const std::string name = Lowercase(topic.name);
  return std::ranges::any_of(
      std::array{"truth", "/gt", "_gt", "mocap", "vicon", "vrpn", "optitrack", "qualisys"},
      [&](const char* word) { return name.contains(word); });
}

// Wheels know only their forward speed, whereas another estimator's or a simulator's velocity
// always has a part to the side. Mecanum wheels do too, so they go by their name.
bool IsOfWheels(const BagTopic& topic) {
  const std::string name = Lowercase(topic.name);
  const bool moves = std::ranges::any_of(topic.speeds, [](auto& each) { return each.speed != 0; });
  return moves && !IsNamedLikeTruth(topic) &&
         (!topic.slides || name.contains("wheel") || name.contains("encoder"));
}

bool HasPoses(const BagTopic& topic) { return !topic.poses.empty() && !IsOfWheels(topic); }

// ROS takes "imu" and "/imu" for the same, and puts compressed images below their raw topic.
const BagTopic* FindTopic(const Topics& topics, std::string_view name) {
  const auto bare = [](std::string_view text) {
    return text.substr(text.starts_with('/') ? 1 : 0);
  };
  for (const char* suffix : {"", "/compressed"}) {
    for (const BagTopic* topic : topics) {
      if (bare(topic->name) == std::string(bare(name)) + suffix) return topic;
    }
  }
  return nullptr;
}

// The names differ only as "left" and "right" do, or as "cam0" and "cam1".
bool AreStereoTopics(const BagTopic* first, const BagTopic* second) {
  const std::string left = Lowercase(first->name);
  std::string right = Lowercase(second->name);
  for (std::size_t at = 0; (at = right.find("right")) != std::string::npos;) {
    right.replace(at, 5, "left");
  }
  const auto [a, b] = std::ranges::mismatch(left, right);
  if (a == left.end() || b == right.end()) return left == right;
  return std::isdigit(static_cast<unsigned char>(*a)) != 0 && *b == *a + 1 &&
         std::equal(a + 1, left.end(), b + 1, right.end());
}

// The one whose name begins most like the camera's, if it shares a namespace and no other ties.
const BagTopic* CameraInfoOf(const BagTopic& camera, const Topics& infos) {
  const auto shared_levels = [&](const BagTopic* info) {
    const auto end = std::ranges::mismatch(camera.name, info->name).in1;
    return std::count(camera.name.begin() + 1, std::max(end, camera.name.begin() + 1), '/');
  };
  // "/cam0/image_raw" must not take "/cam1/camera_info", nor "/rig/a/image" "/rig/b/camera_info".
  const auto is_beside = [&](const BagTopic& info) {
    const std::size_t end = info.name.rfind(info.name.contains("/info/") ? "/info/" : "/");
    return camera.name.starts_with(info.name.substr(0, end + 1));
  };
  const Topics beside = TopicsWhere(infos, is_beside);
  return beside.empty() ? nullptr : std::ranges::max(beside, {}, shared_levels);
}

std::string TopicNames(const Topics& topics, std::string_view separator = ", ") {
  const auto names = topics | std::views::transform([](const BagTopic* t) { return t->name; });
  return Join(names | std::ranges::to<std::vector>(), separator);
}

class TopicChooser {
 public:
  TopicChooser(const BagIndex& index, const TopicHints& hints, std::string bag)
      : index_(index), hints_(hints), bag_(std::move(bag)) {
    for (const BagTopic& topic : index.topics) all_.push_back(&topic);
    for (const std::string& name : hints.named) named_.push_back(&NamedTopic(name));
  }

  TopicChoice Choose() && {
    ChooseCameras();
    ChooseImu();
    if (!doubts_.empty()) ThrowDoubts();
    ChooseCameraInfos();
    ChooseTruth();
    if (hints_.wants_fixes) choice_.fixes = ChooseAiding(HasFixes, "position fixes");
    if (hints_.wants_speeds) choice_.wheels = ChooseAiding(IsOfWheels, "wheel speeds");
    return std::move(choice_);
  }

 private:
  [[nodiscard]] const BagTopic& NamedTopic(const std::string& name) const {
    const BagTopic* topic = FindTopic(all_, name);
    if (topic == nullptr) Fail(fmt::format("it has no topic {}", Quoted(name)));
    if (topic->type == MessageType::kOther) {
      Fail(
          fmt::format("{} is a {}, which marvio does not read", name, Printable(topic->type_name)));
    }
    if (topic->stamps.empty()) Fail(fmt::format("{} has no message that can be read", name));
    return *topic;
  }

  void ChooseCameras() {
    Topics& cameras = choice_.cameras = TopicsWhere(named_, &BagTopic::HasImages);
    if (cameras.size() > kMaxCameras) {
      Fail("--topics names a third camera; marvio takes one or two");
    }
    if (cameras.size() == 2 && cameras[0] == cameras[1]) Fail("--topics names one camera twice");
    if (!cameras.empty()) return;
    const Topics images = TopicsWhere(all_, &BagTopic::HasImages);
    if (images.empty()) Fail("it has no Image or CompressedImage messages");
    for (const std::string& name : hints_.cameras) {
      const BagTopic* topic = FindTopic(images, name);
      if (topic == nullptr || std::ranges::contains(cameras, topic)) break;
      cameras.push_back(topic);
    }
    if (cameras.empty()) {
      GuessCameras(images);
    } else if (cameras.size() < hints_.cameras.size() && !hints_.cameras[1].empty()) {
      choice_.notes.push_back(fmt::format("{}: it lacks the calibration's topic {} for cam1", bag_,
                                          Quoted(hints_.cameras[1])));
    }
  }

  void GuessCameras(const Topics& images) {
    // Of an image that was recorded both raw and compressed, FindTopic() gives the raw one.
    Topics candidates = TopicsWhere(images, [&](const BagTopic& topic) {
      const std::string parent = topic.name.substr(0, topic.name.rfind("/compressed"));
      return !IsDepthTopic(topic) && FindTopic(images, parent) == &topic;
    });
    const bool has_only_depth = candidates.empty();
    if (has_only_depth) candidates = images;
    Topics& cameras = choice_.cameras = {candidates.front()};
    for (const auto [left, right] : std::views::cartesian_product(candidates, candidates)) {
      if (cameras.size() == 1 && left != right && AreStereoTopics(left, right)) {
        cameras = {left, right};
      }
    }
    const bool is_cam1 =
        hints_.cameras.size() > 1 && FindTopic(images, hints_.cameras[1]) == cameras[0];
    if (cameras.size() < candidates.size() || has_only_depth || is_cam1) {
      doubts_.push_back("the cameras, in their order, among " + TopicNames(candidates));
    } else if (!hints_.cameras.empty() && !hints_.cameras[0].empty()) {
      NoteOtherTopic(hints_.cameras[0], cameras);
    }
  }

  void ChooseImu() {
    const Topics named = TopicsWhere(named_, HasImu);
    const Topics all = TopicsWhere(all_, HasImu);
    if (all.empty()) Fail("it has no Imu messages");
    const BagTopic* hinted = FindTopic(all, hints_.imu);
    const bool takes_hint =
        named.empty() && hinted != nullptr && HasGyro(*hinted) && HasAccel(*hinted);
    const Topics candidates = takes_hint ? Topics{hinted} : named.empty() ? all : named;
    Topics gyros = TopicsWhere(candidates, HasGyro);
    Topics accels = TopicsWhere(candidates, HasAccel);
    // A RealSense may give each sensor alone, and both in a third topic.
    if (const Topics whole = TopicsWhere(gyros, HasAccel); !whole.empty()) gyros = accels = whole;
    // The gyroscope of a simulated rig that never turns reads zero throughout.
    if (gyros.empty() && candidates.size() == 1) gyros = accels;
    if (gyros.empty() || accels.empty()) {
      Fail(fmt::format("the {} reads zero throughout in {}",
                       accels.empty() ? "accelerometer" : "gyroscope", TopicNames(candidates)));
    }
    choice_.gyro = gyros.front();
    choice_.accel = accels.front();
    if (gyros.size() > 1 || accels.size() > 1) {
      doubts_.push_back("the IMU among " + TopicNames(candidates));
    } else if (named.empty() && hinted == nullptr && !hints_.imu.empty()) {
      NoteOtherTopic(hints_.imu, ImuTopics());
    }
  }

  void ChooseCameraInfos() {
    choice_.camera_infos = TopicsWhere(named_, HasCameraInfo);
    const Topics infos = TopicsWhere(all_, HasCameraInfo);
    const bool is_only_camera = TopicsWhere(all_, &BagTopic::HasImages).size() == 1;
    for (const BagTopic* camera : choice_.cameras | std::views::drop(choice_.camera_infos.size())) {
      const BagTopic* info =
          is_only_camera && infos.size() == 1 ? infos[0] : CameraInfoOf(*camera, infos);
      if (info == nullptr || std::ranges::contains(choice_.camera_infos, info)) return;
      choice_.camera_infos.push_back(info);
    }
  }

  // A run can do without the truth, so a doubt here is only a note.
  void ChooseTruth() {
    const Topics named = TopicsWhere(named_, HasPoses);
    if (named.size() > 1) Fail("--topics names two ground truths: " + TopicNames(named));
    Topics candidates = named.empty() ? TopicsWhere(all_, HasPoses) : named;
    if (const Topics likely = TopicsWhere(candidates, IsNamedLikeTruth); !likely.empty()) {
      candidates = likely;
    }
    if (!hints_.wants_truth || candidates.empty()) return;
    if (candidates.size() > 1) {
      choice_.notes.push_back(
          fmt::format("{}: for a ground truth, add one of these to --topics: {}", bag_,
                      TopicNames(candidates)));
      return;
    }
    choice_.truth = candidates.front();
    if (!named.empty()) return;
    choice_.notes.push_back(
        fmt::format("{}: {} is taken for the true pose of the IMU", bag_, choice_.truth->name));
  }

  // Likewise.
  const BagTopic* ChooseAiding(bool (*fits)(const BagTopic&), const char* what) {
    const Topics named = TopicsWhere(named_, fits);
    if (named.size() > 1) Fail(fmt::format("--topics names {} twice: {}", what, TopicNames(named)));
    if (!named.empty()) return named.front();
    const Topics candidates = TopicsWhere(
        all_, [&](const BagTopic& topic) { return fits(topic) && !IsNamedLikeTruth(topic); });
    if (candidates.empty()) return nullptr;
    choice_.notes.push_back(candidates.size() == 1
                                ? fmt::format("{}: {} gives {}", bag_, TopicNames(candidates), what)
                                : fmt::format("{}: for {}, add one of these to --topics: {}", bag_,
                                              what, TopicNames(candidates)));
    return candidates.size() == 1 ? candidates.front() : nullptr;
  }

  [[nodiscard]] Topics ImuTopics() const {
    return choice_.gyro == choice_.accel ? Topics{choice_.gyro}
                                         : Topics{choice_.gyro, choice_.accel};
  }

  void NoteOtherTopic(const std::string& hinted, const Topics& used) {
    choice_.notes.push_back(fmt::format("{}: it lacks the calibration's topic {}; reading {}", bag_,
                                        Quoted(hinted), TopicNames(used)));
  }

  [[noreturn]] void ThrowDoubts() const {
    Topics guess = choice_.cameras;
    guess.append_range(ImuTopics());
    throw InputError("{}: name {}; for instance: --topics {}", bag_, Join(doubts_, ", and "),
                     ShellQuote(TopicNames(guess, ",")));
  }

  [[noreturn]] void Fail(const std::string& cause) const {
    std::vector<std::string> parts = {fmt::format("{}: {}", bag_, cause)};
    std::vector<std::string> usable;
    for (const BagTopic* topic : all_) {
      if (topic->type == MessageType::kOther) continue;
      const std::string fault = topic->fault.empty() ? "" : "; unreadable, as " + topic->fault;
      usable.push_back(fmt::format("{} ({} {}{})", topic->name, topic->stamps.size(),
                                   topic->type_name.substr(topic->type_name.find('/') + 1), fault));
    }
    if (!usable.empty()) parts.push_back("of use are " + Join(usable, ", "));
    parts.append_range(index_.notes);
    throw InputError("{}", Join(parts, "; "));
  }

  const BagIndex& index_;
  const TopicHints& hints_;
  std::string bag_;
  Topics all_;
  Topics named_;
  TopicChoice choice_;
  std::vector<std::string> doubts_;  // what the user has to name
};

}  // namespace

TopicChoice ChooseTopics(const BagIndex& index, const TopicHints& hints, const std::string& bag) {
  return TopicChooser(index, hints, bag).Choose();
}

}  // namespace marvio
