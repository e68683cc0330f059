// `cleat prefer`, `cleat hide` and `cleat rules`, and the programs that follow their file.
#include <unistd.h>

#include "harness/machine.h"

namespace harness {
namespace {

// Without rules, the order is big0 big1 big2(CPU), small0, host0.
struct Choices : Test {
  Story choose(const Strings& arguments) const {
    Story story = machine.cleat(arguments);
    EXPECT_EQ(story.status, 0) << story.out << story.log;
    return story;
  }

  // What a copy of the client that has this name is offered.
  Strings seen_by(const std::string& program) const {
    if (!fs::exists(machine.app / program)) {
      Machine::copy(target().program("client"), machine.app / program);
    }
    const auto story = expect_cleat_answered(machine.execute({machine.app / program, "devices"}));
    EXPECT_EQ(story.log, "");
    return story.devices();
  }

  Machine machine;
  const fs::path file = machine.root / ".config/cleat/user.rules";
  const Fake big = machine.install("big", {"numbered=1", "gpus=2", "uuid=16", "pci=1"});
  const Fake small = machine.install("small", {"numbered=1", "gpus=1", "cpus=0", "pci=10"});
  const Fake host = machine.install("host", {"numbered=1", "vendor=Acme, Inc."});
  const Strings all = {"big0", "big1", "big2", "small0", "host0"};
};

TEST_F(Choices, TheyHoldForEveryProgramOrForOneAndAllShareOnePlan) {
  EXPECT_EQ(seen_by("paint"), all);
  const size_t children = big.children();
  EXPECT_THAT(choose({"prefer", "host", "--for", "paint"}).lines(),
              Contains(MatchesRegex("0 +CPU +host0 .* yes")));
  EXPECT_THAT(choose({"hide", "big"}).lines(),
              IsSupersetOf({MatchesRegex("0 +GPU +small0 .* yes"),
                            MatchesRegex("- +GPU +big1 .* no: .*user.rules:2: your choice")}));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(seen_by("paint"), ElementsAre("host0", "small0"));
    EXPECT_THAT(seen_by("other"), ElementsAre("small0", "host0"));
  }
  EXPECT_EQ(choose({"devices", "--for", "paint", "--json"}).json("/devices/0/name"), "host0");
  EXPECT_EQ(big.children(), children);
}

TEST_F(Choices, TheLatestPreferenceComesFirstButNotBeforeOneForAProgram) {
  choose({"prefer", "small0", "--for", "paint"});
  choose({"prefer", "host0"});
  choose({"prefer", "big1"});
  EXPECT_THAT(seen_by("other"), ElementsAre("big1", "big0", "big2", "host0", "small0"));
  choose({"prefer", "host0"});
  EXPECT_THAT(seen_by("paint"), ElementsAre("small0", "host0", "big1", "big0", "big2"));
  EXPECT_THAT(choose({"prefer", "host0"}).out, StartsWith("Already in "));
  EXPECT_THAT(lines_of(read_file(file)), SizeIs(3));
}

TEST_F(Choices, EachKindOfTermHidesWhatItWouldChoose) {
  for (const std::string term :
       {"gpu", "cpu:1", "3", "GPU-11000000-0000-0000-0000-000000000000", "00000000:0A:00.0",
        "uuid=12", "pci=1:0", "acme", "b?g", "small0", "ll", "gpu&big", "gpu&opencl>=1.0"}) {
    machine.set("CLEAT_DEVICES", "!" + term);
    const Strings expected = seen_by("paint");
    machine.unset("CLEAT_DEVICES");
    choose({"hide", term});
    EXPECT_THAT(seen_by("paint"), AllOf(Eq(expected), Ne(all))) << term << ": " << read_file(file);
    choose({"rules", "--remove", "1"});
  }
  EXPECT_EQ(read_file(file), "");
}

TEST_F(Choices, AnIndexStaysWithItsDeviceWhenTheOrderChanges) {
  for (const char* index : {"4", "3", "1"}) choose({"hide", index});
  EXPECT_THAT(lines_of(read_file(file)),
              ElementsAre(StartsWith("hide device=host0 "), StartsWith("hide pci=0000:0a:00.0 "),
                          "hide uuid=11000000-0000-0000-0000-000000000000 "
                          "reason=\"your choice: big1\""));
  machine.install("added", {"numbered=1", "gpus=3", "cpus=0"});
  EXPECT_THAT(seen_by("paint"), ElementsAre("added0", "added1", "added2", "big0", "big2"));
}

TEST_F(Choices, ACardThatTwoDriversOfferIsHiddenInOnlyOne) {
  machine.install("twin", {"numbered=1", "gpus=1", "cpus=0", "uuid=16", "pci=1"});
  choose({"hide", "0"});
  EXPECT_THAT(seen_by("paint"), ElementsAre("big1", "big2", "small0", "twin0", "host0"));
}

TEST_F(Choices, ANameIsStoredAsTextWhateverItContains) {
  machine.set("CLEAT_DRIVERS", "odd,like");
  const std::vector<std::pair<std::string, std::string>> names_and_lookalikes = {
      {"Card, rev 2 (a, b) [c]", "Card, rev 2 (a, b) [c] Ti"},
      {"Card* ?", "Cards 2"},
      {R"(it's "x" # 100%22 \ reason=y)", R"(it's 'x' # 100" \ reason=y)"},
      {"a\"\\nhide reason=z", "a"},
      {"caf\xC3\xA9\xC2\xA0\xFF", "caf\xC3\xA9 \xFF"},
      {"slot:1", "slot:12"}};
  for (const auto& [name, lookalike] : names_and_lookalikes) {
    machine.install("odd", {"device=" + name});
    machine.install("like", {"device=" + lookalike});
    const std::string row = choose({"devices"}).lines().at(1);
    const size_t start = row.find_first_not_of(' ', row.find("CPU") + 3);
    for (const std::string& term : {row.substr(start, row.find("  ", start) - start), {"0"}}) {
      choose({"hide", term});
      EXPECT_THAT(lines_of(read_file(file)), SizeIs(1));
      EXPECT_THAT(seen_by("paint"), ElementsAre(lookalike)) << term << ": " << read_file(file);
      fs::remove(file);
    }
  }
}

TEST_F(Choices, ABadChoiceIsRefusedWithTheDevicesAndNothingIsWritten) {
  machine.install("twins", {"cpus=2"});
  write_file(machine.vendors / "site.rules", "hide device=small0 reason=reserved");
  const std::vector<std::tuple<Strings, int, std::string>> cases = {
      {{"prefer", "quantum"}, 1, "quantum matches no device"},
      {{"hide", "4090"}, 1, "write '*4090'"},
      {{"prefer", "small0"}, 1, "matches no device that is offered"},
      {{"hide", "*", "--for", "paint"}, 1, "would leave no device for paint"},
      {{"hide", "twins:1"}, 1, "no rule can tell twins:1 from another"},
      {{"hide", "gpu:rank"}, 2, "cannot go by the rank"},
      {{"prefer", "!cpu"}, 2, "cannot have a !"},
      {{"hide", "gpu,cpu"}, 2, "give one term"},
      {{"hide", "gpu:x"}, 2, "is no term"}};
  for (const auto& [arguments, status, words] : cases) {
    const auto story = machine.cleat(arguments);
    EXPECT_EQ(story.status, status) << words;
    EXPECT_THAT(story.log, HasSubstr(words));
    EXPECT_THAT(story.lines(), Contains(MatchesRegex("0 +GPU +big0 .* yes")));
  }
  EXPECT_EQ(machine.cleat({"rules", "--remove", "1"}).status, 1);
  EXPECT_FALSE(fs::exists(machine.root / ".config"));
}

TEST_F(Choices, NoProgramMayBeLeftWithoutADeviceButAFallbackCounts) {
  choose({"hide", "cpu", "--for", "paint"});
  const std::string before = read_file(file);
  EXPECT_THAT(machine.cleat({"hide", "gpu"}).log, HasSubstr("no device for paint"));
  EXPECT_EQ(read_file(file), before);
  machine.install("spare", {"numbered=1", "cpus=0", "accelerators=1"});
  write_file(machine.vendors / "site.rules", "fallback platform=spare reason=slow");
  choose({"hide", "gpu"});
  EXPECT_THAT(seen_by("paint"), ElementsAre("spare0"));
}

TEST_F(Choices, APlatformWithNoDeviceCanBeHidden) {
  machine.install("clover", {"cpus=0"});
  choose({"hide", "clover"});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("big", "small", "host"));
}

TEST_F(Choices, TheUsersOwnLinesLinkAndPermissionsAreKept) {
  const fs::path real = machine.root / "dotfiles/cleat.rules";
  const std::string top = "\xEF\xBB\xBF# mine\r\n\r\nnonsense\r\n";
  const std::string rest = "# quiet\r\nPREFER  device = small0 reason=fan # really";
  write_file(real, top + rest);
  fs::permissions(real, fs::perms(0640));
  fs::create_directories(file.parent_path());
  fs::create_symlink(real, file);
  choose({"prefer", "cpu"});
  EXPECT_EQ(read_file(real), top + "prefer type=cpu reason=\"your choice\"\r\n" + rest + "\r\n");
  choose({"rules", "--remove", "1"});
  EXPECT_EQ(read_file(real), top + rest + "\r\n");
  EXPECT_TRUE(fs::is_symlink(file));
  EXPECT_EQ(fs::status(real).permissions(), fs::perms(0640));
  EXPECT_EQ(std::distance(fs::directory_iterator(real.parent_path()), {}), 1);
}

TEST_F(Choices, AFileThatCannotBeChangedIsNamedAndLeftAlone) {
  for (const auto& [bytes, words] :
       Variables{{std::string("a\0b", 3), "not text"}, {std::string(65'530, '#'), "too large"}}) {
    write_file(file, bytes);
    const auto story = machine.cleat({"hide", "gpu"});
    EXPECT_EQ(story.status, 1);
    EXPECT_THAT(story.log, AllOf(HasSubstr(file), HasSubstr(words)));
    EXPECT_EQ(read_file(file), bytes);
  }
  machine.set("XDG_CONFIG_HOME", file);
  EXPECT_THAT(machine.cleat({"hide", "gpu"}).log, HasSubstr("cannot be written"));
  machine.unset("XDG_CONFIG_HOME");
  machine.unset("HOME");
  EXPECT_THAT(machine.cleat({"hide", "gpu"}).log, HasSubstr("set XDG_CONFIG_HOME"));
}

TEST_F(Choices, CommandsThatRunAtOnceAllCount) {
  choose({"devices"});
  std::vector<Process> commands;
  for (const auto& device : all) {
    commands.push_back(machine.start_built("cleat", {"prefer", device}));
  }
  for (auto& command : commands) EXPECT_EQ(command.wait().status, 0);
  EXPECT_THAT(lines_of(read_file(file)), SizeIs(all.size()));
}

TEST_F(Choices, TheListHasEveryRuleWithItsFileAndOnlyTheUsersCanBeRemoved) {
  machine.set("XDG_CONFIG_HOME", machine.root / "config");
  const fs::path folder = machine.root / "config/cleat";
  write_file(machine.app / "vendors/app.rules", "deny version<1 reason=old");
  write_file(machine.vendors / "site.rules", "# ours\nhide device=big0 reason=busy\nbad");
  write_file(folder / "more.rules", "hide device=big1 reason=hot\n# the end\n");
  choose({"prefer", "cpu", "--for", "paint"});
  const auto story = choose({"rules"});
  EXPECT_THAT(
      story.lines(),
      ElementsAre((folder / "user.rules").string() + " (yours)",
                  "  1  prefer type=cpu program=paint reason=\"your choice\"",
                  (folder / "more.rules").string() + " (yours)", "  2  hide device=big1 reason=hot",
                  machine.app / "vendors/app.rules", "  3  deny version<1 reason=old",
                  machine.vendors / "site.rules", "  4  hide device=big0 reason=busy"));
  EXPECT_THAT(story.log, HasSubstr("site.rules:3: rule ignored"));
  EXPECT_EQ(choose({"rules", "--json"}).json("/rules/3/line"), "2");
  EXPECT_THAT(machine.cleat({"rules", "--remove", "4"}).log, HasSubstr("not one of yours"));
  EXPECT_THAT(machine.cleat({"rules", "--remove", "5"}).log, HasSubstr("there is no rule 5"));
  choose({"rules", "--remove", "2"});
  EXPECT_EQ(read_file(folder / "more.rules"), "# the end\n");
}

TEST_F(Choices, TheSiteOutranksTheUserExceptInWhatComesFirst) {
  write_file(machine.vendors / "site.rules",
             "deny platform=small reason=a\nallow reason=b\nhide device=big0 reason=c\n"
             "prefer device=big1 reason=d");
  write_file(file,
             "allow platform=small reason=e\nprefer device=big0 reason=f\n"
             "prefer device=big2 reason=g\ndeny library=libhost* reason=h");
  EXPECT_THAT(seen_by("paint"), ElementsAre("big2", "big1"));
  EXPECT_THAT(host.did_in_app(), IsEmpty());
}

TEST_F(Choices, AProgramIsKnownByItsFileAndByTheLinkThatStartedIt) {
  seen_by("paint-4.2");
  fs::create_symlink("paint-4.2", machine.app / "paint");
  EXPECT_THAT(choose({"hide", "big", "--for", "paint"}).log, HasSubstr("paint was not found"));
  EXPECT_THAT(seen_by("paint"), ElementsAre("small0", "host0"));
  EXPECT_EQ(seen_by("paint-4.2"), all);
  EXPECT_EQ(choose({"hide", "small", "--for", "./app/paint"}).log, "");
  EXPECT_THAT(seen_by("paint-4.2"), Not(Contains("small0")));
  EXPECT_EQ(seen_by("other"), all);
}

TEST_F(Choices, ASetUidProgramIgnoresThemAndTheNameThatItIsStartedBy) {
  SKIP_UNLESS(geteuid() == 0, "only root can make a set-uid program for another user");
  write_file(machine.app / "vendors/host.icd", host.spelled());
  write_file(machine.app / "vendors/own.rules",
             "deny program=alias reason=bait\nallow library=libhost.so reason=ours\n"
             "deny reason=others");
  write_file(file, "hide reason=bait");
  const fs::path program = Machine::copy(target().program("client"), machine.app / "privileged");
  machine.tool({"patchelf", "--set-rpath", machine.app, program});
  ASSERT_EQ(chown(program.c_str(), 65534, 65534), 0);
  fs::permissions(program, fs::perms(04755));
  fs::create_symlink(program, machine.app / "alias");
  EXPECT_THAT(expect_cleat_answered(machine.execute({machine.app / "alias", "devices"})).devices(),
              ElementsAre("host0"));
}

TEST_F(Choices, UnderSudoTheUsersFilesStayTheUsers) {
  SKIP_UNLESS(geteuid() == 0, "only root can write in another user's home");
  const fs::path home = machine.root / "home";
  fs::create_directory(home);
  ASSERT_EQ(chown(home.c_str(), 65534, 65534), 0);
  machine.set("HOME", home);
  machine.log_in("session");
  choose({"prefer", "cpu"});
  choose({"hide", "small"});
  EXPECT_THAT(lines_of(read_file(home / ".config/cleat/user.rules")), SizeIs(2));
  EXPECT_THAT(
      machine.tool({"find", home, "-not", "(", "-uid", "65534", "-gid", "65534", ")"}).lines(),
      IsEmpty());
}

TEST_F(Choices, AChoiceOutlastsTheVersionsInMesasNames) {
  machine.install("mesa", {"device=AMD Radeon (radeonsi, navi22, LLVM 15.0.6, DRM 3.49, 6.1.0-9)"});
  choose({"hide", "5"});
  machine.install("mesa", {"device=AMD Radeon (radeonsi, navi22, LLVM 19.1.7, DRM 3.61, 6.12.9)"});
  EXPECT_EQ(seen_by("paint"), all);
}

TEST_F(Choices, AFileWithOverAThousandRulesTakesAnother) {
  std::string rules;
  for (int at = 0; at < 1300; ++at) rules += "hide type=cpu program=p" + std::to_string(at) + "\n";
  write_file(file, rules);
  choose({"hide", "small"});
  EXPECT_THAT(seen_by("p1299"), ElementsAre("big0", "big1"));
  EXPECT_THAT(machine.cleat({"hide", "big"}).log, HasSubstr("no device for p0"));
}

TEST_F(Choices, ARulesFileThatIsADeadLinkBlamesNoDriver) {
  fs::create_directories(file.parent_path());
  fs::create_symlink("gone", file);
  for (const Story& story :
       {machine.cleat({"--verbose"}), machine.cleat({"prefer", "host"}), machine.run({"list"})}) {
    EXPECT_THAT(story.out + story.log,
                AllOf(HasSubstr("user.rules is a dangling link"), HasSubstr("remove the link"),
                      Not(HasSubstr("nstall"))));
  }
  fs::remove(file);
  choose({"prefer", "host"});
}

TEST_F(Choices, OneForAWrapperScriptWarnsAndNamingTheProgramWorks) {
  EXPECT_EQ(seen_by("office.bin"), all);
  const fs::path script = machine.app / "office";
  write_file(script, "#!/bin/sh\nexec \"$0.bin\" \"$@\"\n");
  fs::permissions(script, fs::perms(0755));
  for (const char* command : {"prefer", "hide"}) {
    EXPECT_THAT(choose({command, "host", "--for", script}).log, HasSubstr("is a script"));
  }
  EXPECT_EQ(machine.execute({script, "devices"}).devices(), all);
  EXPECT_EQ(choose({"prefer", "host", "--for", machine.app / "office.bin"}).log, "");
  EXPECT_EQ(machine.execute({script, "devices"}).devices().at(0), "host0");
}

TEST_F(Choices, OneForAllProgramsWarnsWhereTheyGetAnotherLoader) {
  EXPECT_EQ(choose({"prefer", "small"}).log, "");
  machine.unset("LD_LIBRARY_PATH");
  EXPECT_THAT(choose({"prefer", "host"}).log,
              AllOf(HasSubstr("the system's programs get"), HasSubstr("cleat run")));
  EXPECT_EQ(machine.cleat({"run", target().program("client"), "devices"}).devices().at(0), "host0");
}

}  // namespace
}  // namespace harness
