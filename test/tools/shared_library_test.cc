#include <fmt/core.h>

#include "test/tools/user_shell.h"

namespace marvio {
namespace {

using SharedLibrary = UserShell;

// Any other code could be replaced by an application's copy, built for other instructions.
TEST_F(SharedLibrary, ExportsOnlyNamespaceMarvio) {
  ASSERT_EQ(Shell("nm --dynamic --defined-only " + ShellQuote(MARVIO_COMMAND_DIR "/libmarvio.so")),
            0);
  std::vector<std::string> symbols = Split(output(), '\n');
  symbols.pop_back();
  EXPECT_THAT(symbols, testing::Contains(testing::HasSubstr("8Odometry6AddImu")));
  EXPECT_THAT(symbols, testing::Each(testing::ContainsRegex(" _Z(NK?|T.N)6marvio")));
}

#ifdef __x86_64__
constexpr const char* kWideVectors = " -mavx2";
#else
constexpr const char* kWideVectors = " -DEIGEN_MAX_STATIC_ALIGN_BYTES=32";
#endif

TEST_F(SharedLibrary, HeadersRefuseAnotherLayoutOfEigensTypes) {
  const std::string preprocess = MARVIO_COMPILER " -std=c++23 -M -H -x c++ -";
  const std::string installed =
      "printf '#include <marvio/%s.h>\\n' estimator/odometry config/config config/input_error | ";
  ASSERT_EQ(Shell(installed + preprocess + kWideVectors +
                  " -DEIGEN_MAX_ALIGN_BYTES=16 | grep -o 'marvio/[a-z]*/[a-z_]*\\.h' | sort -u"),
            0);
  ASSERT_THAT(errors(), testing::Not(testing::HasSubstr("#error")));
  std::vector<std::string> headers = Split(output(), '\n');
  headers.pop_back();
  ASSERT_THAT(headers, testing::Contains("marvio/frontend/rig.h"));

  for (const std::string& header : headers) {
    const int status =
        Shell(fmt::format("echo '#include <{}>' | {}{}", header, preprocess, kWideVectors));
    const bool uses_eigen = errors().find("Eigen/Core") != std::string::npos;
    EXPECT_EQ(status != 0, uses_eigen) << header;
    EXPECT_EQ(errors().find("-DEIGEN_MAX_ALIGN_BYTES=16") != std::string::npos, uses_eigen)
        << header;
  }
  for (const char* flag : {" -DEIGEN_DONT_ALIGN", " -DEIGEN_DEFAULT_TO_ROW_MAJOR"}) {
    EXPECT_NE(Shell(installed + preprocess + flag), 0) << flag;
  }
  EXPECT_EQ(Shell(installed + preprocess), 0);
}

}  // namespace
}  // namespace marvio
