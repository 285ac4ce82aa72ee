#include "marvio/estimator/pipeline/track_quarantine.h"

#include "test/estimator/test_windows.h"

namespace marvio {
namespace {

TEST(TrackQuarantine, KeepsOutRejectedTracksForAWhile) {
  const std::vector<Observation> seen = GridOfFeatures(EmptyWindow(1), 50);
  TrackQuarantine quarantine;
  quarantine.Add(std::array<TrackId, 2>{0, 7}, 0);
  const std::vector<Observation> admitted = quarantine.Admit(seen, ToNanoseconds(5));
  EXPECT_EQ(admitted.size(), 48);
  EXPECT_EQ(std::ranges::count(admitted, 7, &Observation::track), 0);
  EXPECT_EQ(quarantine.Admit(std::span(seen).first(10), ToNanoseconds(6)).size(), 10);
  EXPECT_EQ(quarantine.Admit(seen, ToNanoseconds(60)).size(), 50);
}

}  // namespace
}  // namespace marvio
