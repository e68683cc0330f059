// cleat.conf, in the site's, the application's and the user's folder.
#include "harness/machine.h"

namespace harness {
namespace {

struct SettingsFile : Test {
  SettingsFile() {
    for (const char* name : {"a", "b", "c", "d"}) machine.install(name);
    machine.set_paths(target().windows ? "APPDATA" : "XDG_CONFIG_HOME", {machine.root / "config"});
  }

  // Wine sets APPDATA itself, so only a Windows parent can change it.
  Story run_as_user(const Strings& commands) const {
    if (!target().windows || target().launcher.empty()) return machine.run(commands);
    Machine::copy(target().program("client"), machine.app / "client.exe");
    write_file(machine.root / "user.bat",
               "@set APPDATA=" + machine.variables.at("APPDATA") + "\r\n@app\\client.exe %*\r\n");
    Strings command = target().launcher;
    command.insert(command.end(), {"cmd", "/c", "user.bat"});
    command.insert(command.end(), commands.begin(), commands.end());
    return expect_cleat_answered(machine.execute(command));
  }

  Machine machine;
  const fs::path site = machine.vendors / "cleat.conf";
  const fs::path application = machine.app / "vendors/cleat.conf";
  const fs::path user = machine.root / "config/cleat/cleat.conf";
};

TEST_F(SettingsFile, AVariableOutranksTheUserWhoOutranksTheApplicationAndTheSite) {
  for (const auto& [file, driver] : {std::pair(site, "a"), {application, "b"}, {user, "c"}}) {
    write_file(file, std::string("# why\nCLEAT_DRIVERS=") + driver + "\n");
    const auto story = run_as_user({"list", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre(driver));
    EXPECT_THAT(story.json("/variables"), HasSubstr(file.parent_path().filename().string()));
    EXPECT_THAT(story.json("/variables"), HasSubstr("cleat.conf:2"));
  }
  machine.set("CLEAT_DRIVERS", "d");
  EXPECT_THAT(run_as_user({"list"}).platforms(), ElementsAre("d"));
  machine.unset("CLEAT_DRIVERS");
  write_file(user, "CLEAT_DRIVERS=");
  EXPECT_THAT(run_as_user({"list"}).platforms(), SizeIs(4));
}

TEST_F(SettingsFile, ItReadsTheSameHoweverItWasSaved) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : std::string("CLEAT_DRIVERS=b\r\n")) utf16 += {letter, '\0'};
  for (const std::string& text :
       Strings{std::string("\xEF\xBB\xBF") + "CLEAT_DRIVERS=b\r\n",
               "  CLEAT_DRIVERS = b  # the new one", utf16, "export CLEAT_DRIVERS='b'",
               "cleat_drivers=\"b\"\r", "CLEAT_DRIVERS=a\nCLEAT_DRIVERS=b"}) {
    write_file(site, text);
    const auto story = machine.run({"list"});
    EXPECT_THAT(story.platforms(), ElementsAre("b")) << text;
    EXPECT_EQ(story.log, "");
  }
}

TEST_F(SettingsFile, ABadLineIsNamedAndTheOthersHold) {
  write_file(site, "CLEAT_PROB=off\nCLEAT_DRIVERS=b\nCLEAT_PROBE=sometimes\nOCL_ICD_VENDORS=/x\n");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("b"));
  EXPECT_THAT(lines_of(story.log),
              UnorderedElementsAre(HasSubstr("cleat.conf:1"), HasSubstr("cleat.conf:3"),
                                   HasSubstr("cleat.conf:4")));
}

TEST_F(SettingsFile, AnOversizedOrBinaryOneCostsNoDriver) {
  for (const auto& bytes : {std::string(4 << 20, 'x'), read_file(target().loader).substr(0, 900)}) {
    write_file(site, bytes);
    const auto story = machine.run({"list"});
    EXPECT_THAT(story.platforms(), SizeIs(4));
    EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("cleat.conf")));
  }
}

}  // namespace
}  // namespace harness
