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

}  // namespace
}  // namespace marvio
