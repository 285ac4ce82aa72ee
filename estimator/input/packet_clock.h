#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "marvio/estimator/input/packet_detector.h"

namespace marvio {

// Gives IMU samples that were stamped on arrival, a packet at a time, the even stamps at which they
// were taken. A packet arrives just after its last sample, so the arrivals lie on a line over the
// count of samples, and a sample's time is read off that line. The link's mean delay stays in it.
//
// A packet that is on time goes out as it comes. One that is late is held: if those that follow are
// on time again it was only delayed, and if they stay late, samples were lost before it.
class PacketClock {
 public:
  // Without a `rhythm` the sample passes unchanged and at once.
  void Add(const ImuSample& sample, const std::optional<PacketRhythm>& rhythm);

  // Lets go of all that is held, as at the end of a recording.
  void Flush();

  // The samples that are ready, each once and in order.
  std::optional<ImuSample> Next();

 private:
  // Least squares of arrival over count, which forgets slowly, since clocks drift.
  class Line {
   public:
    Line() = default;
    explicit Line(const PacketRhythm& rhythm);
    void Add(double count, double seconds);
    [[nodiscard]] double weight() const { return weight_; }
    [[nodiscard]] double Period() const { return products_ / squares_; }
    [[nodiscard]] double At(double count) const {
      return mean_seconds_ + (count - mean_count_) * Period();
    }

   private:
    double forgetting_ = 0;  // for each packet
    double weight_ = 0;
    double mean_count_ = 0;
    double mean_seconds_ = 0;
    double squares_ = 1;
    double products_ = 0;
  };

  struct Packet {
    double arrival = 0;
    std::vector<ImuSample> held{};
  };

  void Lock(const PacketRhythm& rhythm, Nanoseconds stamp);
  void ReleaseWhatIsSettled(bool ends);
  void SkipLostSamples(const std::vector<double>& delays);
  void ReleaseOldest();
  void Learn(double arrival);
  [[nodiscard]] std::vector<double> Delays() const;
  [[nodiscard]] double Tolerance() const;

  std::optional<Nanoseconds> last_arrival_;
  std::deque<ImuSample> ready_;

  // While samples come in packets. Times are in seconds from `origin_`.
  std::optional<PacketRhythm> rhythm_;
  Nanoseconds origin_ = 0;
  Line line_;
  std::deque<Packet> packets_;  // the last may still grow
  double count_ = 0;            // of the last sample released, with those that were lost
  double time_ = 0;             // of the same
  // How far the last few arrivals lay behind the line. An error of the line creeps in here, while
  // a loss is a jump beyond it.
  double trend_ = 0;
  double jitter_ = 0;      // the mean distance of an arrival from where it was expected
  int early_packets_ = 0;  // in a row
};

// Restamps a whole recording, whose stamps must not fall. Returns its last rhythm, if it had one.
std::optional<PacketRhythm> RestampPackets(std::vector<ImuSample>& samples);

}  // namespace marvio
