#pragma once

#include <span>
#include <string>
#include <vector>

#include "marvio/tools/recordings/bag/bag_index.h"
#include "marvio/tools/recordings/recording.h"

namespace marvio {

// The topics that a run reads. They point into the index.
struct TopicChoice {
  std::vector<const BagTopic*> cameras;       // one or two
  std::vector<const BagTopic*> camera_infos;  // of the first cameras, as far as they have one
  const BagTopic* gyro = nullptr;
  const BagTopic* accel = nullptr;  // usually the same topic
  // These may be null.
  const BagTopic* truth = nullptr;
  const BagTopic* fixes = nullptr;
  const BagTopic* wheels = nullptr;
  std::vector<std::string> notes;
};

// For each role, takes the topic that the user named, or else the calibration's, or else the only
// one that fits. Where that leaves a doubt about a sensor, it throws an InputError that names
// `bag`, lists the candidates and shows a --topics to give.
TopicChoice ChooseTopics(const BagIndex& index, const TopicHints& hints, const std::string& bag);

}  // namespace marvio
