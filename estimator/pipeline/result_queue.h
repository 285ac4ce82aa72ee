#pragma once

#include <deque>
#include <vector>

#include "marvio/estimator/frame_result.h"

namespace marvio {

// The results not yet taken, in bounded memory. The observations are three quarters of a result and
// the least missed, so they go first. Any loss is told in the first result that is taken.
class ResultQueue {
 public:
  // Keeps the newest `whole` results as they are, and `most` in all.
  ResultQueue(std::size_t whole, std::size_t most) : whole_(whole), most_(most) {}

  void Add(FrameResult result);
  std::vector<FrameResult> Take();

 private:
  std::size_t whole_;
  std::size_t most_;
  std::deque<FrameResult> results_;
  std::int64_t lost_ = 0;
};

}  // namespace marvio
