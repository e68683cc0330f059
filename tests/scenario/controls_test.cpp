// Choosing drivers: variables and rules files.
#include "harness/machine.h"

namespace harness {
namespace {

TEST(Controls, DriversAreChosenAndOrderedByPatterns) {
  Machine machine;
  const auto mesa = machine.install("mesa", {"gpus=1"});
  machine.install("nvidia");
  machine.install("pocl");
  const auto listed_with = [&](const char* patterns) {
    machine.set("CLEAT_DRIVERS", patterns);
    return machine.run({"list"}).platforms();
  };
  EXPECT_THAT(listed_with("!mesa*"), ElementsAre("nvidia", "pocl"));
  EXPECT_THAT(listed_with("libpocl.*, NVIDIA"), ElementsAre("pocl", "nvidia"));
  EXPECT_THAT(listed_with("*,!m?sa.icd"), ElementsAre("nvidia", "pocl"));
  EXPECT_THAT(mesa.journal(""), IsEmpty());
  EXPECT_THAT(listed_with("nvidia*,*"), ElementsAre("nvidia", "mesa", "pocl"));
}

TEST(Controls, APatternThatMatchesNothingIsReported) {
  Machine machine;
  machine.install("pocl");
  machine.set("CLEAT_DRIVERS", "nvidai*,*");
  const auto harmless = machine.run({"report"});
  EXPECT_EQ(harmless.json("/notes/0/reason"), "nvidai* in CLEAT_DRIVERS matches nothing");
  EXPECT_EQ(harmless.log, "");
  machine.set("CLEAT_DRIVERS", "nvidai*");
  const auto fatal = machine.run({"report"});
  EXPECT_THAT(fatal.log, HasSubstr("nvidai* in CLEAT_DRIVERS matches nothing"));
  EXPECT_THAT(fatal.driver("pocl.icd", "reason"), HasSubstr("excluded by CLEAT_DRIVERS"));
}

TEST(Controls, QuietSilencesDriversAndNothingElse) {
  Machine machine;
  machine.install("loud", {"chatter=1"});
  machine.install("bad", fault("abort", "platform_ids"));
  const auto loud = machine.run({"list"});
  EXPECT_THAT(loud.lines(), Contains("chatter on stdout").Times(1));
  EXPECT_THAT(loud.log, HasSubstr("chatter on stderr"));
  machine.set("CLEAT_QUIET", "1");
  const auto quiet = machine.run({"list"});
  EXPECT_THAT(quiet.lines(), ElementsAre(_, "platform loud"));
  EXPECT_THAT(lines_of(quiet.log), ElementsAre(HasSubstr("bad.icd is withheld")));
}

TEST(Controls, LogLevelsAddUp) {
  Machine machine;
  machine.install("good");
  machine.install("bad", fault("abort", "platform_ids"));
  const auto log_with = [&](const char* name, const char* value) {
    machine.set(name, value);
    std::string log = machine.run({"list"}).log;
    machine.unset(name);
    EXPECT_THAT(lines_of(log), Each(StartsWith("cleat: ")));
    return log;
  };
  EXPECT_EQ(log_with("CLEAT_LOG", "off"), "");
  EXPECT_THAT(log_with("CLEAT_LOG", ""), AllOf(HasSubstr("bad.icd"), Not(HasSubstr("good.icd"))));
  EXPECT_THAT(log_with("CLEAT_LOG", "info"),
              AllOf(HasSubstr("good.icd"), Not(HasSubstr("Searched:"))));
  EXPECT_THAT(log_with("CLEAT_LOG", "debug"), HasSubstr("Searched:"));
  EXPECT_THAT(log_with("OCL_ICD_DEBUG", "4"), HasSubstr("Searched:"));
  EXPECT_THAT(log_with("OCL_ICD_DEBUG", "0"), Not(HasSubstr("Searched:")));
  EXPECT_THAT(log_with("OCL_ICD_ENABLE_TRACE", "T"), HasSubstr("Searched:"));
}

TEST(Controls, AValueThatMakesNoSenseIsReportedAndIgnored) {
  Machine machine;
  machine.install("good");
  const Variables nonsense = {{"CLEAT_LOG", "loud"},
                              {"CLEAT_PROBE", "never"},
                              {"CLEAT_PROBE_TIMEOUT_MS", "0"},
                              {"CLEAT_STRICT", "maybe"},
                              {"OCL_ICD_DEFAULT_PLATFORM", "first"},
                              {"OCL_ICD_PLATFORM_SORT", "up"}};
  machine.variables.insert(nonsense.begin(), nonsense.end());
  const auto story = machine.run({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("good"));
  EXPECT_THAT(lines_of(story.log),
              AllOf(SizeIs(nonsense.size()), Each(HasSubstr("makes no sense and is ignored"))));
  EXPECT_EQ(story.json("/variables/0"),
            R"({"ignored":true,"name":"CLEAT_LOG","source":"environment","value":"loud"})");
}

TEST(Rules, EachFieldCanDenyAndTheDriverStaysOutOfTheApplication) {
  for (const char* condition : {"library=libbad.*", "platform=BAD", "vendor=\"Acme *\"",
                                "device=*9000", "version=2.5..2.10", "version>=2.10 version<3"}) {
    Machine machine;
    machine.install("good", {"driver_version=2.11", "device=Widget 100"});
    const auto bad = machine.install(
        "bad", {"vendor=Acme Ltd", "device=Widget 9000", "driver_version=v2.10.7-beta"});
    write_file(machine.vendors / "site.rules", "allow platform=good reason=ours\ndeny " +
                                                   std::string(condition) +
                                                   " reason=\"it eats data\"\n");
    const auto story = machine.run({"list", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre("good")) << condition;
    EXPECT_EQ(story.driver("bad.icd", "status"), "denied");
    EXPECT_THAT(story.driver("bad.icd", "reason"),
                AllOf(HasSubstr("site.rules:2"), HasSubstr("it eats data")));
    EXPECT_THAT(bad.did_in_app(), IsEmpty());
    machine.set("CLEAT_PROBE", "off");
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("good")) << condition;
  }
}

TEST(Rules, ADriverDeniedByNameIsNotEvenRehearsed) {
  Machine machine;
  const auto bad = machine.install("bad", fault("hang", "constructor"));
  write_file(machine.app / "vendors/app.rules", "deny library=libbad* reason=hangs");
  write_file(machine.vendors / "user.rules", "allow reason=everything");
  EXPECT_THAT(machine.run({"list"}).log, HasSubstr("app.rules:1: hangs"));
  EXPECT_THAT(bad.journal(""), IsEmpty());
}

TEST(Rules, ABadRuleIsReportedAndTheOthersHold) {
  Machine machine;
  machine.install("bad");
  machine.install("good");
  machine.run({"list"});  // a plan from before the rules must not outlive them
  write_file(machine.vendors / "site.RULES",
             "\xEF\xBB\xBF# ours\r\nblock platform=good reason=x\r\ndeny colour=red "
             "reason=x\r\n\r\ndeny version=new reason=x\r\n"
             "deny platform=\"good reason=x\r\ndeny memory<good\r\n  DENY  Platform = "
             "'bad'\treason=\xE2\x80\x9Cno good\xE2\x80\x9D # why\r\n");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  EXPECT_THAT(lines_of(story.log),
              ElementsAre(HasSubstr("site.RULES:2: rule ignored: it starts with \"block\""),
                          HasSubstr(":3: rule ignored: \"colour\""),
                          HasSubstr(":5: rule ignored: \"new\" is not a version"),
                          HasSubstr(":6: rule ignored: a quote"),
                          HasSubstr(":7: rule ignored: \"good\" is not a size")));
}

TEST(Rules, TheShippedExamplesDoWhatTheySay) {
  Machine machine;
  machine.install("new", {"vendor=NVIDIA Corporation", "driver_version=580.65.06"});
  machine.install("old", {"vendor=NVIDIA Corporation", "driver_version=470.256.02"});
  machine.install("Clover");
  machine.install("other");
  const auto listed_with = [&](const std::string& example) {
    Machine::copy(target().source / "vendors" / example, machine.vendors / "site.rules");
    const auto story = machine.run({"list"});
    EXPECT_EQ(story.log, "");
    return story.platforms();
  };
  EXPECT_THAT(listed_with("allow-list.rules.example"), ElementsAre("new"));
  EXPECT_THAT(listed_with("deny-list.rules.example"), ElementsAre("new", "other"));
}

}  // namespace
}  // namespace harness
