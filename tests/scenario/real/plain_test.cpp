// The build with -DCLEAT_GUARD=OFF. The static library is one too, and stands for it in any other.
#include "harness/real_drivers.h"

namespace harness {
namespace {

fs::path plain_client() { return target().program(target().is_plain ? "client" : "static_client"); }

TEST(PlainBuild, ItImportsNothingThatStartsAProcessOrWritesAFile) {
  const Strings imports = Machine()
                              .tool({"nm", "-Dju", "--without-symbol-versions",
                                     target().is_plain ? target().loader : plain_client()})
                              .lines();
  ASSERT_THAT(imports, Contains("dlopen"));
  EXPECT_THAT(
      imports,
      Each(Not(ContainsRegex(
          "fork|clone|spawn|^exec|^system$|popen|wait(pid|id|4)|^kill|mkdir|mk.?stemp|creat(64)?$|"
          "rename|"
          "unlink|^remove|^(sym)?link|truncate|fallocate|pwrite|flock|chmod|utimens|memfd"))));
}

TEST(PlainBuild, ItStartsNoProcessAndOpensNoFileForWriting) {
  Machine machine;
  machine.install("good", {"no_journal=1"});
  const auto story = machine.execute({"strace", "-f", "-e", "trace=%process,%file", "-o", "calls",
                                      plain_client(), "kernels", "report", "check"});
  EXPECT_THAT(story.computed(), ElementsAre("good"));
  const Strings calls = lines_of(read_file(machine.root / "calls"));
  EXPECT_THAT(calls, Contains(HasSubstr("good.icd")));
  EXPECT_THAT(calls,
              Each(Not(ContainsRegex("O_WRONLY|O_RDWR|O_CREAT|^[0-9]+ +(clone|v?fork|mkdir)"))));
}

TEST(PlainBuild, ItReportsAndSaysWhyItCannotCheck) {
  Machine machine;
  machine.install("good");
  const Story report = machine.execute({plain_client(), "report"});
  EXPECT_EQ(report.driver("good.icd", "status"), "ok");
  const Story check =
      target().is_plain ? machine.cleat({"check"}) : machine.execute({plain_client(), "check"});
  EXPECT_THAT(check.out, AllOf(HasSubstr("has no guard"), HasSubstr("not checked")));
}

TEST(PlainBuild, StrictModeMakesTheChecksThatNeedNoChild) {
  Machine machine;
  machine.install("good");
  machine.install("no-icd", {"extensions=cl_other"});
  machine.set("OCL_ICD_ASSUME_ICD_EXTENSION", "1");
  EXPECT_THAT(machine.execute({plain_client(), "list"}).platforms(), ElementsAre("good", "no-icd"));
  machine.set("CLEAT_STRICT", "1");
  EXPECT_THAT(machine.execute({plain_client(), "list"}).platforms(), ElementsAre("good"));
}

}  // namespace
}  // namespace harness
