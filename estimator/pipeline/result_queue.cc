#include "marvio/estimator/pipeline/result_queue.h"

#include <fmt/core.h>

#include <iterator>
#include <utility>

namespace marvio {

void ResultQueue::Add(FrameResult result) {
  results_.push_back(std::move(result));
  if (results_.size() > whole_) {
    results_[results_.size() - whole_ - 1].observations = std::vector<FeatureObservation>();
  }
  if (results_.size() > most_) {
    results_.pop_front();
    ++lost_;
  }
}

std::vector<FrameResult> ResultQueue::Take() {
  std::vector<FrameResult> taken(std::make_move_iterator(results_.begin()),
                                 std::make_move_iterator(results_.end()));
  results_.clear();
  if (taken.size() > whole_) {
    taken.front().warnings.push_back(
        fmt::format("results piled up: {} were dropped, and the next {} lack their observations; "
                    "call TakeResults() at least every {} frames",
                    lost_, taken.size() - whole_, whole_));
    taken.front().results_lost = std::exchange(lost_, 0);
  }
  return taken;
}

}  // namespace marvio
