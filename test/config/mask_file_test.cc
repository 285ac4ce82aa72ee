#include <opencv2/core.hpp>

#include "marvio/config/calibration_file.h"
#include "test/scratch_folder.h"

namespace marvio {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class MaskFile : public testing::Test {
 protected:
  // White in these of its 20 rows.
  static cv::Mat Rows(int first, int end) {
    cv::Mat image(20, 16, CV_8UC1, cv::Scalar(0));
    image.rowRange(first, end) = 255;
    return image;
  }

  // Whether a library user whose calibration names `drawn` gets the mask `expected`.
  bool Gives(const cv::Mat& drawn, const cv::Mat& expected, const std::string& more_keys = "") {
    folder_.Write("m.pgm", "P5 16 20 255 " + std::string(drawn.ptr<char>(), drawn.total()));
    const auto file = folder_.Write("rig.yaml", R"(cam0:
  camera_model: pinhole
  intrinsics: [9, 9, 8, 10]
  resolution: [16, 20]
  distortion_model: none
  distortion_coeffs: []
  T_cam_imu: [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,0,1]
  mask: m.pgm
  )" + more_keys);
    notes_.clear();
    const cv::Mat mask = LoadCalibration({file}).ToCalibration(&notes_).cameras[0].mask;
    return mask.size() == expected.size() && cv::countNonZero(mask != expected) == 0;
  }

  ScratchFolder folder_;
  std::vector<std::string> notes_;
};

TEST_F(MaskFile, ReachesTheCalibrationWhateverItsWhite) {
  for (const cv::Mat& drawn : {Rows(0, 16), cv::Mat(Rows(0, 16) / 255), cv::Mat(Rows(0, 16) + 9)}) {
    EXPECT_TRUE(Gives(drawn, Rows(0, 16)));
    EXPECT_THAT(notes_, ElementsAre());
  }
}

TEST_F(MaskFile, OneDrawnForOpenVinsHidesItsWhite) {
  EXPECT_TRUE(Gives(Rows(16, 20), Rows(0, 16)));
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("hide its white 20%")));
  EXPECT_TRUE(Gives(Rows(0, 0), Rows(0, 20)));
}

TEST_F(MaskFile, OneThatLeavesLittleIsKeptAndNamed) {
  EXPECT_TRUE(Gives(Rows(7, 13), Rows(7, 13)));
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("leaves only its white 30%")));
}

TEST_F(MaskFile, TheCalibrationMaySayWhichColourHides) {
  EXPECT_TRUE(Gives(Rows(16, 20), Rows(16, 20), "mask_hides: black"));
  EXPECT_TRUE(Gives(Rows(0, 12), Rows(12, 20), "mask_hides: white"));
  EXPECT_THAT(notes_, ElementsAre());
  EXPECT_THAT(Refusal([&] { Gives(Rows(0, 9), {}, "mask_hides: yes"); }),
              HasSubstr("black or white"));
}

}  // namespace
}  // namespace marvio
