#include "marvio/tools/commands/command_line.h"

#include <gflags/gflags.h>

#include "test/tools/user_shell.h"

DECLARE_string(output);
DECLARE_int32(threads);
DECLARE_bool(overwrite);

namespace marvio {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class FlagParsing : public testing::Test {
 protected:
  static Arguments Parse(const std::vector<std::string>& words) {
    const std::vector<Command::Flag> flags = {
        {"output", "DIR", ""}, {"overwrite", "", ""}, {"threads", "N", ""}};
    return ParseCommandLine({"try", "", "", "", flags, nullptr}, words);
  }

  std::string FlagFile(const std::string& text) { return folder_.Write("my.flags", text); }

 private:
  gflags::FlagSaver restore_flags_;
  ScratchFolder folder_;
};

TEST_F(FlagParsing, KeepsTheOrderOfTheOtherWords) {
  const Arguments arguments = Parse({"b", "--overwrite", "x.y=1", "-threads", "3", "a", "",
                                     "--output", "-o=1", "z=2", "--", "--threads=5", "k=v"});
  EXPECT_THAT(arguments.operands, ElementsAre("b", "a", "", "--threads=5", "k=v"));
  EXPECT_THAT(arguments.assignments, ElementsAre("x.y=1", "z=2"));
  EXPECT_TRUE(FLAGS_overwrite);
  EXPECT_EQ(FLAGS_threads, 3);
  EXPECT_EQ(FLAGS_output, "-o=1");
}

TEST_F(FlagParsing, RefusesTheFlagsOfOtherCommandsAndOfTheLibraries) {
  for (const char* word : {"--jobs=2", "--log_dir=x", "--helpfull", "--undefok=x", "-"}) {
    EXPECT_THAT(Refusal([&] { Parse({word}); }), HasSubstr("unknown flag")) << word;
  }
  EXPECT_THAT(Refusal([] { Parse({"--module"}); }), HasSubstr("nearest is '--output'"));
  EXPECT_THAT(Refusal([] { Parse({"--flagfle"}); }), HasSubstr("nearest is '--flagfile'"));
  EXPECT_EQ(Refusal([] { Parse({"--v=loud"}); }), "'loud' is not a valid value of --v");
  EXPECT_EQ(Refusal([] { Parse({"--output", "--"}); }), "--output needs a value: DIR");
}

TEST_F(FlagParsing, ReadsAFlagFileAsEditorsSaveIt) {
  for (const char* text : {"--output=my run\n--overwrite\n--threads=2\n",
                           "\xEF\xBB\xBF--output=my run\r\n--overwrite\r\n--threads=2",
                           "# mine\r--output=my run\r--overwrite\r--threads=2\r",
                           "# mine\n\n  --output  my run \t\n--overwrite \r\n-threads\t2\n"}) {
    const gflags::FlagSaver restore_flags;
    Parse({"--output=before", "--flagfile", FlagFile(text), "--threads=4"});
    EXPECT_EQ(FLAGS_output, "my run") << text;
    EXPECT_TRUE(FLAGS_overwrite) << text;
    EXPECT_EQ(FLAGS_threads, 4) << text;
  }
}

TEST_F(FlagParsing, NamesTheLineOfAMistakeInAFlagFile) {
  for (const auto& [line, cause] : {
           std::pair<std::string, std::string>("--ouptut=x", "unknown flag '--ouptut'"),
           {"--jobs=2", "unknown flag '--jobs'"},
           {"--output", "--output needs a value"},
           {"--threads=-1", "'-1' is not a valid value"},
           {"--overwrite --threads=2", "expected one --flag"},
           {"window.size=5", "expected one --flag"},
           {"--flagfile=absent", "absent: No such file"},
           {"--flagfile=" + FlagFile(""), "flag files nest"},
       }) {
    const std::string file = FlagFile("--overwrite\n" + line + "\n--threads=1\n");
    const auto parse = [&] { Parse({"--flagfile", file}); };
    EXPECT_THAT(Refusal(parse), HasSubstr("my.flags:2: " + cause));
  }
}

using LoggingFlags = UserShell;

TEST_F(LoggingFlags, ChooseWhatIsLogged) {
  ASSERT_EQ(SimulateShort("sim", "duration=0.2"), 0);
  ASSERT_EQ(Shell("rm $(ls sim/mav0/cam0/data/* | tail -n 1) && echo --v=1 > flags"), 0);
  const auto log_with = [&](const std::string& flags) {
    Shell("marvio run sim " + flags);
    return errors();
  };
  const auto stages = AllOf(HasSubstr("] Loading"), HasSubstr("] Replay"), HasSubstr("] Writing"));
  const auto warning = HasSubstr("unreadable image");
  EXPECT_THAT(log_with(""), AllOf(warning, Not(HasSubstr("Loading"))));
  EXPECT_THAT(log_with("--v 1"), stages);
  EXPECT_THAT(log_with("--flagfile flags"), stages);
  EXPECT_THAT(log_with("--vmodule 'run_*=1'"), stages);
  EXPECT_THAT(log_with("--vmodule other=1"), Not(HasSubstr("Loading")));
  EXPECT_THAT(log_with("--minloglevel=2"), AllOf(Not(warning), HasSubstr("never initialized")));

  Shell("marvio sweep sim --v=1; cat output/sweep/*/base/log.txt");
  EXPECT_THAT(output(), stages);
}

TEST_F(LoggingFlags, ShowTheSolversChatterOnlyWhenItIsNamed) {
  ASSERT_EQ(SimulateShort("sim"), 0);
  ASSERT_EQ(Shell("marvio run sim --v=1"), 0);
  EXPECT_THAT(errors(), Not(HasSubstr("detect_structure.cc")));
  ASSERT_EQ(Shell("marvio run sim --v=1 --vmodule=detect_structure=1"), 0);
  EXPECT_THAT(errors(), HasSubstr("detect_structure.cc"));
}

}  // namespace
}  // namespace marvio
