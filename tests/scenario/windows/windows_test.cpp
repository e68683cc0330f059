// What only OpenCL.dll does. Run under Wine, one at a time: they share the registry.
#include "harness/machine.h"

namespace harness {
namespace {

const std::string khronos_key = R"(HKEY_LOCAL_MACHINE\SOFTWARE\Khronos)";
const char* const component_class = "{5C4C3332-344D-483C-8739-259E934C9CC8}";

std::string registry_text(const std::string& text) {
  std::string escaped = "\"";
  for (const char character : text) {
    escaped += character == '\\' ? std::string(2, '\\') : std::string(1, character);
  }
  return escaped + "\"";
}

std::string as_multi_string(const std::string& ascii) {
  std::string value = "hex(7):";
  for (const char character : ascii + '\0' + "second.dll" + '\0') {
    value += {
        "0123456789abcdef"[character >> 4], "0123456789abcdef"[character & 15], ',', '0', '0', ','};
  }
  return value + "00,00";
}

struct Windows : Test {
  void SetUp() override {
    ASSERT_TRUE(target().windows) << "set CLEAT_TEST_WINE to the folder of a MinGW build";
    machine.unset("OCL_ICD_VENDORS");
    machine.unset("OPENCL_LAYER_PATH");
  }
  void TearDown() override { import("[-" + khronos_key + "]\n"); }

  void import(const std::string& entries) const {
    write_file(machine.root / "utf8.reg",
               "\uFEFFWindows Registry Editor Version 5.00\n\n" + entries);
    machine.tool({"iconv", "-f", "UTF-8", "-t", "UTF-16LE", "-o", machine.root / "entries.reg",
                  machine.root / "utf8.reg"});
    machine.tool({"wine", "reg", "import", target().spell(machine.root / "entries.reg")});
  }

  void set_values(const std::string& key, const Variables& values) const {
    std::string entries = "[" + khronos_key + "\\" + key + "]\n";
    for (const auto& [name, value] : values) entries += registry_text(name) + "=" + value + "\n";
    import(entries);
  }

  Fake mock_windows(const Options& options) {
    machine.set("FAKE_WINDOWS", "1");
    Fake mock{"mock",
              Machine::copy(target().library("windows_mock"), machine.app / "cfgmgr32.dll")};
    mock.configure(options);
    return mock;
  }

  // Gives device N a driver key that names a new fake.
  std::string device_with(int number, const std::string& name, bool multi = false) const {
    const std::string path = machine.place(name).spelled();
    set_values("Test\\" + name,
               {{"OpenCLDriverName", multi ? as_multi_string(path) : registry_text(path)}});
    return "device" + std::to_string(number) + R"(.key=SOFTWARE\Khronos\Test\)" + name;
  }

  Machine machine;
};

TEST_F(Windows, TheVendorsKeyIsReadWholeWhateverElseItHolds) {
  const std::string foreign = "z\u00FC\u65E5\u672C";
  set_values("OpenCL\\Vendors", {{"A stray string", registry_text(std::string(5000, 'x'))},
                                 {"B" + std::string(3000, 'x'), "dword:00000000"},
                                 {machine.place("off").spelled(), "dword:00000001"},
                                 {machine.place("on").spelled(), "dword:00000000"},
                                 {machine.place(foreign).spelled(), "dword:00000000"}});
  const auto story = machine.run({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("on", foreign));
  EXPECT_THAT(story.driver("liboff.dll", "reason"), HasSubstr("switched off"));
  EXPECT_THAT(story.driver("A stray string", "reason"), HasSubstr("REG_DWORD"));
  EXPECT_THAT(story.driver("libon.dll", "source"), EndsWith("OpenCL\\Vendors"));
}

TEST_F(Windows, LayersLoadByPriority) {
  set_values("OpenCL\\Layers",
             {{machine.place("a", {}, "fake_old_layer").spelled(), "dword:00000009"},
              {machine.place("b", {}, "fake_old_layer").spelled(), "dword:00000002"}});
  machine.set_paths("OPENCL_LAYERS", {machine.place("c", {}, "fake_old_layer").library});
  EXPECT_THAT(machine.run({"list"}).lines(),
              ElementsAre(_, StartsWith("c:"), StartsWith("a:"), StartsWith("b:")));
}

TEST_F(Windows, DevicesAndTheirComponentsNameDrivers) {
  set_values("Test\\odd", {{"OpenCLDriverName", "dword:00000001"}});
  mock_windows({"devices=9", R"(device1.key=SOFTWARE\Khronos\Test\odd)",
                device_with(2, "own", true), device_with(3, "unasked"), "device3.parent=2",
                std::string("device3.class=") + component_class, device_with(5, "monitor"),
                "device5.parent=4", "device5.class={4d36e96e-e325-11ce-bfc1-08002be10318}",
                device_with(6, "component"), "device6.parent=4",
                std::string("device6.class=") + component_class, device_with(7, "restart"),
                "device7.status=256", device_with(8, "problem"), "device8.status=1024",
                "device8.problem=14"});
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("own", "component"));
  EXPECT_THAT(story.driver("librestart.dll", "reason"), HasSubstr("waiting for a restart"));
  EXPECT_THAT(story.driver("libproblem.dll", "reason"), HasSubstr("waiting for a restart"));
}

TEST_F(Windows, AllSourcesComeInOrderWithAdaptersAsDxgiPrefers) {
  const Fake on12{"package", Machine::copy(target().library("fake_driver"),
                                           machine.root / "package/x64/OpenCLOn12.dll")};
  on12.configure({});
  const std::string integrated = machine.place("integrated").spelled();
  set_values("OpenCL\\Vendors",
             {{machine.place("key").spelled(), "dword:00000000"}, {integrated, "dword:00000000"}});
  write_file(machine.app / "vendors/bundled.icd", machine.place("bundled").spelled());
  machine.set_paths("OCL_ICD_FILENAMES", {machine.place("variable").library});
  Options options = {"adapters=3",
                     "adapter1=" + integrated,
                     "adapter3=" + machine.place("discrete").spelled(),
                     "adapter3.multi=1",
                     "devices=1",
                     device_with(1, "device"),
                     "package=" + target().spell(machine.root / "package")};
  const auto mock = mock_windows(options);
  EXPECT_THAT(
      machine.run({"list"}).platforms(),
      ElementsAre("variable", "bundled", "integrated", "discrete", "device", "package", "key"));
  EXPECT_THAT(mock.did_in_app(), Contains("still open: 0"));
  options.emplace_back("dxgi_order=321");
  mock.configure(options);
  EXPECT_THAT(
      machine.run({"list"}).platforms(),
      ElementsAre("variable", "bundled", "discrete", "integrated", "device", "package", "key"));
}

TEST_F(Windows, DependenciesAreSoughtAsUnderTheKhronosLoader) {
  const auto driver = machine.place("needy", {}, "fake_driver_with_helper");
  machine.set_paths("OCL_ICD_FILENAMES", {driver.library});
  machine.set("CLEAT_PROBE", "always");
  EXPECT_THAT(machine.run({"list"}).log,
              HasSubstr("helper.dll, needed by libneedy.dll, was not found"));
  const auto expect_helper = [&](const Strings& commands, const char* value) {
    fs::remove(driver.library.string() + "-log");
    machine.run(commands);
    for (const char* process : {"app helper ", "child helper "}) {
      EXPECT_THAT(driver.journal(process), AllOf(Not(IsEmpty()), Each(value))) << process;
    }
  };
  Machine::copy(target().library("helper_newer"), machine.root / "path/helper.dll");
  machine.set_paths("WINEPATH", {machine.root / "path"});
  expect_helper({"list"}, "2");

  // No code from PATH runs in any process once the program has forbidden that.
  fs::remove(driver.library.string() + "-log");
  EXPECT_THAT(machine.run({"narrow_search", "list"}).platforms(), IsEmpty());
  EXPECT_THAT(driver.journal(""), IsEmpty());

  const fs::path own = Machine::copy(target().library("helper"), machine.root / "own/helper.dll");
  expect_helper({"dll_folder " + target().spell(own.parent_path()), "list"}, "1");
  Machine::copy(own, driver.folder() / "helper.dll");
  expect_helper({"list"}, "1");
}

TEST_F(Windows, ANarrowedSearchLeavesADriverItsToolsOnPath) {
  write_file(machine.root / "tools/linker.bat", "@exit 0\r\n");
  machine.set_paths("WINEPATH", {machine.root / "tools"});
  const auto driver =
      machine.place("good", fault("daemon", "platform_ids", {"command=linker.bat"}));
  machine.set_paths("OCL_ICD_FILENAMES", {driver.library});
  const auto story = machine.run({"narrow_search", "list"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  EXPECT_EQ(driver.children(), 1);
}

TEST_F(Windows, APathNeedsNoSuffixAndACallLooksAgainUntilADriverIsRegistered) {
  const std::string path = machine.place("late").spelled();
  const auto story =
      machine.run({"list", "register " + path.substr(0, path.size() - 4), "kernels"});
  EXPECT_THAT(story.platforms(), IsEmpty());
  EXPECT_THAT(story.computed(), ElementsAre("late"));
}

TEST_F(Windows, AChildThatIsEndedFromOutsideOrCannotDelayLoadWithholdsNothing) {
  for (const char* kind : {"terminate", "delay_load"}) {
    const auto driver = machine.place(kind, fault(kind, "platform_ids", {"fault_where=child"}));
    machine.set_paths("OCL_ICD_FILENAMES", {driver.library});
    const auto story = machine.run({"kernels"});
    EXPECT_THAT(story.computed(), ElementsAre(kind));
    EXPECT_EQ(story.log, "");
  }
}

TEST_F(Windows, AWarningReachesTheDebuggerAndItsRemedyWorksInCmd) {
  write_file(machine.app / "vendors/good.icd", machine.place("good").spelled());
  write_file(machine.app / "vendors/a&b c.icd",
             machine.place("bad", fault("abort", "platform_ids")).spelled());
  machine.set("FAKE_DEBUGGER", "1");
  const std::string warning = machine.run({"list"}).after("debugger: ").at(0);
  write_file(
      machine.root / "paste.bat",
      "@set " + warning.substr(warning.find("\"CLEAT_DRIVERS=")) + "\r\n@app\\client.exe list\r\n");
  EXPECT_THAT(machine.execute({"wine", "cmd", "/c", "paste.bat"}).lines(),
              ElementsAre("answered by Cleat", "platform good"));
}

// Follows: no_temporary_folder
TEST_F(Windows, WithNoTemporaryFolderThereIsNoCache) {
  machine.set_paths("OCL_ICD_FILENAMES", {machine.place("good").library});
  machine.unset("CLEAT_CACHE_DIR");
  Machine::copy(target().program("client"), machine.app / "client.exe");
  write_file(machine.root / "bare.bat",
             "@set TMP=\r\n@set TEMP=\r\n@set USERPROFILE=\r\n@app\\client.exe kernels report\r\n");
  const auto story = machine.execute({"wine", "cmd", "/c", "bare.bat"});
  EXPECT_THAT(story.computed(), ElementsAre("good"));
  EXPECT_THAT(story.json("/notes/0/reason"), HasSubstr("no temporary folder"));
  machine.set_paths("CLEAT_CACHE_DIR", {machine.cache});
  machine.execute({"wine", "cmd", "/c", "bare.bat"});
  EXPECT_EQ(machine.execute({"wine", "cmd", "/c", "bare.bat"}).json("/loader/rehearsal"), "cached");
}

TEST_F(Windows, TheSelfTestTellsTwoLoadersListsApart) {
  const fs::path other = machine.root / "other";
  Machine::place_loader(other);
  const auto compare = [&] {
    return machine.execute({"wine", target().program("compare_loaders"),
                            target().spell(machine.app / "OpenCL.dll"),
                            target().spell(other / "OpenCL.dll")});
  };
  set_values("OpenCL\\Vendors", {{machine.place("both").spelled(), "dword:00000000"}});
  EXPECT_THAT(compare().lines(),
              IsSupersetOf({"    device both device", "The lists are the same."}));
  write_file(other / "vendors/more.icd", machine.place("more").spelled());
  EXPECT_EQ(compare().status, 1);
}

TEST_F(Windows, TheSystemsDllComesBeforeTheProgramsInEveryProcess) {
  const auto driver = machine.place("needy", {}, "fake_driver_with_helper");
  machine.set_paths("OCL_ICD_FILENAMES", {driver.library});
  machine.set("CLEAT_PROBE", "always");
  const auto expect_helper = [&](const char* value) {
    fs::remove(driver.library.string() + "-log");
    const auto story = machine.run({"check", "list"});
    EXPECT_THAT(story.lines(), IsSupersetOf({"devices 1", "platform needy"}));
    for (const char* process : {"app helper ", "child helper "}) {
      EXPECT_THAT(driver.journal(process), AllOf(Not(IsEmpty()), Each(value))) << process;
    }
  };
  Machine::copy(target().library("helper_newer"), machine.app / "helper.dll");
  expect_helper("2");
  const fs::path system =
      Machine::copy(target().library("helper"),
                    own_variable("WINEPREFIX") + "/drive_c/windows/system32/helper.dll");
  expect_helper("1");
  fs::remove(system);
}

// As an old msvcp140.dll does to a driver from a new Visual Studio.
TEST_F(Windows, AProgramsOwnOldDllIsAClashAndMovingItAwayCures) {
  write_file(machine.app / "vendors/new.icd",
             machine.place("new", {}, "fake_driver_with_helper").spelled());
  write_file(machine.app / "vendors/other.icd", machine.place("other").spelled());
  const fs::path system =
      Machine::copy(target().library("helper"),
                    own_variable("WINEPREFIX") + "/drive_c/windows/system32/helper.dll");
  const fs::path own =
      Machine::copy(target().library("helper_crashing"), machine.app / "HELPER.DLL");
  const Strings commands = {"open helper.dll", "kernels"};
  for (const bool is_elevated : {false, true}) {
    if (is_elevated) machine.set("FAKE_ELEVATED", "1");
    const auto story = machine.run(commands);
    EXPECT_THAT(story.computed(), ElementsAre("other"));
    EXPECT_THAT(story.log,
                AllOf(HasSubstr("this process already has " + target().spell(machine.app)),
                      HasSubstr("move its copy away"), Not(HasSubstr("LD_PRELOAD"))));
  }
  fs::remove(own);
  EXPECT_THAT(machine.run(commands).computed(), ElementsAre("new", "other"));
  fs::remove(system);
}

TEST_F(Windows, ACommaInItsOwnPathDoesNotStopTheRehearsal) {
  const fs::path folder = machine.root / "Acme, Inc";
  Machine::place_loader(folder);
  const fs::path program = Machine::copy(target().program("client"), folder / "client.exe");
  Machine::copy(target().library("helper"), machine.root / "here/helper.dll");
  machine.set_paths(
      "OCL_ICD_FILENAMES",
      {machine.place("bad", fault("abort", "platform_ids")).library,
       machine.place("good", {"sibling=.\\here\\helper.dll", "sibling_in=platform_ids"}).library});
  const auto story = expect_cleat_answered(machine.execute({"wine", program, "kernels"}));
  EXPECT_THAT(story.computed(), ElementsAre("good"));
  EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("libbad.dll is withheld")));
}

TEST_F(Windows, AnElevatedProcessIgnoresTheVariablesThatChooseCode) {
  const auto planted = machine.place("planted");
  machine.set_paths("OCL_ICD_FILENAMES", {planted.library});
  write_file(machine.app / "vendors/own.icd", machine.place("own").spelled());
  write_file(machine.app / "vendors/bad.icd",
             machine.place("bad", fault("segfault", "platform_ids")).spelled());
  machine.set("FAKE_ELEVATED", "1");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("own"));
  EXPECT_THAT(story.json("/notes"),
              AllOf(HasSubstr("OCL_ICD_FILENAMES is ignored"), HasSubstr("the cache is ignored"),
                    HasSubstr("own rules and settings are ignored")));
  EXPECT_THAT(story.json("/notes/0/remedy"), EndsWith(target().spell(machine.app / "vendors")));
  EXPECT_THAT(planted.journal(""), IsEmpty());
  EXPECT_FALSE(fs::exists(machine.cache));
  write_file(machine.app / "vendors/cleat.conf", "CLEAT_PROBE=on-crash");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("own")) << "it could never learn";
  fs::remove(machine.app / "vendors/bad.icd");
  machine.set("CLEAT_PROBE", "off");
  EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "none");
}

// Follows: in_driver_store
TEST_F(Windows, ADriverInTheDriverStoreIsNamedAndItsRemedyRegistersIt) {
  const fs::path package = fs::path(own_variable("WINEPREFIX")) /
                           "drive_c/windows/system32/DriverStore/FileRepository/new.inf_amd64_0b";
  const Fake stored{"amd",
                    Machine::copy(target().library("fake_driver"), package / "B1/amdocl64.dll")};
  stored.configure({"gpus=1", "cpus=0", "vendor=Advanced Micro Devices, Inc."});
  mock_windows({"devices=1", "device1.model=VEN_1002&DEV_744C&SUBSYS_00000000"});
  set_values("OpenCL\\Vendors",
             {{machine.place("cpu").spelled(), "dword:00000000"},
              {R"(C:\windows\system32\DriverStore\FileRepository\old.inf_amd64_0a\amdocl64.dll)",
               "dword:00000000"}});
  const auto story = machine.run({"report"});
  EXPECT_THAT(story.json("/headline"), EndsWith("the AMD GPU is not usable."));
  EXPECT_THAT(story.json("/drivers/2/reason"),
              EndsWith(R"(new.inf_amd64_0b\B1\amdocl64.dll is installed but not registered)"));
  EXPECT_THAT(stored.journal(""), IsEmpty());

  const std::string remedy = story.json("/drivers/2/remedy");
  write_file(machine.root / "cure.bat", remedy.substr(remedy.find("reg add")) + "\r\n");
  machine.tool({"wine", "cmd", "/c", "cure.bat"});
  EXPECT_THAT(machine.run({"list"}).platforms(), UnorderedElementsAre("amd", "cpu"));
  fs::remove_all(package);
}

TEST_F(Windows, WithoutItsOwnHelperItIsAPlainLoader) {
  machine.set_paths("OCL_ICD_FILENAMES", {machine.place("good").library});
  const fs::path helper = machine.app / "cleat-helper.exe";
  Machine::copy(target().program("fallback"), helper);
  for (const char* reason : {"is of another build", "cleat-helper.exe is missing"}) {
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_THAT(story.json("/notes/0/reason"), HasSubstr(reason));
    EXPECT_FALSE(fs::exists(machine.cache));
    fs::remove(helper);
  }
}

TEST_F(Windows, AChildThatNeverReportsIsWaitedForOnce) {
  machine.set_paths("OCL_ICD_FILENAMES", {machine.place("good").library});
  const fs::path helper = machine.app / "cleat-helper.exe";
  write_file(helper, read_file(target().program("silent_helper")) + read_file(helper));
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_THAT(story.json("/notes/0/reason"), HasSubstr("said nothing"));
  }
  EXPECT_THAT(lines_of(read_file(machine.root / "waits")), SizeIs(1));
}

TEST_F(Windows, TheCommandReportsChecksAndFindsLoaders) {
  EXPECT_EQ(machine.cleat().status, 1);
  set_values("OpenCL\\Vendors", {{machine.place("good").spelled(), "dword:00000000"}});
  const auto check = machine.cleat({"check", "--json"});
  EXPECT_EQ(check.status, 0);
  EXPECT_EQ(check.driver("libgood.dll", "platforms/0/devices/0/works"), "true");
  const fs::path program = Machine::copy(target().program("client"), machine.app / "caf\u00E9.exe");
  const auto which = machine.cleat({"which", "--json", target().spell(program)});
  EXPECT_EQ(which.json("/is_cleat"), "true");
  EXPECT_EQ(which.json("/missing"), "[]");
}

// The 32-bit build lies beside the 64-bit one.
TEST_F(Windows, BothDllsExportThePlainNamesAndNeedOnlyWindows) {
  Strings expected;
  for (const auto& line : machine
                              .tool({"nm", "-D", "--defined-only", "--without-symbol-versions",
                                     own_variable("CLEAT_TEST_LINUX_LOADER")})
                              .lines()) {
    if (line.find(" T ") != std::string::npos) expected.push_back(line.substr(line.rfind(' ') + 1));
  }
  ASSERT_THAT(expected, SizeIs(134));
  for (const fs::path& build : {target().build, fs::path(own_variable("CLEAT_TEST_WIN32"))}) {
    const auto dump = machine.tool({"objdump", "-p", build / "bin/OpenCL.dll"});
    Strings names;
    for (const auto& line : dump.after("\t[")) {
      if (const size_t at = line.find("] cl"); at != std::string::npos) {
        names.push_back(line.substr(at + 2));
      }
    }
    EXPECT_THAT(names, UnorderedElementsAreArray(expected)) << build;
    EXPECT_THAT(dump.after("\t["), Contains(EndsWith("] CleatRunTrial"))) << build;
    EXPECT_THAT(dump.after("\tDLL Name: "),
                UnorderedElementsAre("ADVAPI32.dll", "KERNEL32.dll", "msvcrt.dll"));
    EXPECT_THAT(machine.tool({"strings", "-el", build / "bin/OpenCL.dll"}).lines(),
                Contains("Cleat OpenCL ICD loader"));
  }
  EXPECT_THAT(machine.tool({"objdump", "-p", target().program("cleat")}).after("\tDLL Name: "),
              Each(Not(StartsWith("lib"))));
}

TEST_F(Windows, TheDllAndTheCommandHaveFullVersionResources) {
  for (const auto& file : {target().loader, target().program("cleat")}) {
    EXPECT_THAT(machine.tool({"strings", "-el", file}).lines(),
                IsSupersetOf(Strings{"CompanyName", "FileDescription", "FileVersion",
                                     "InternalName", "LegalCopyright", "ProductName",
                                     "ProductVersion", "OriginalFilename", file.filename()}));
  }
  // An installer must prefer it to the Khronos loader's 3.1.0.0.
  EXPECT_THAT(machine.tool({"x86_64-w64-mingw32-windres", "-i", target().loader, "-O", "rc"}).out,
              AllOf(ContainsRegex("FILEVERSION 3, 1, [1-9]"), HasSubstr("PRODUCTVERSION 0, ")));
}

TEST_F(Windows, TheProgramsHaveAManifestForLongPaths) {
  for (const auto& file : {target().build / "bin/cleat-helper.exe", target().program("cleat")}) {
    EXPECT_THAT(machine.tool({"llvm-readobj", "--coff-resources", file}).out,
                HasSubstr("Type: MANIFEST"));
    EXPECT_THAT(read_file(file), AllOf(HasSubstr(">true</longPathAware>"), HasSubstr("asInvoker")));
  }
}

TEST(WindowsCrashes, AFastFailAndAnotherRuntimesAbortAreNamed) {
  Machine machine;
  machine.install("fast", fault("fast_fail", "platform_ids"));
  machine.install("ucrt", fault("abort_in_ucrt", "platform_ids"));
  const auto story = machine.run({"report"});
  EXPECT_THAT(story.driver("fast.icd", "reason"), HasSubstr("crashed with a fast-fail"));
  EXPECT_THAT(story.driver("ucrt.icd", "reason"), HasSubstr("crashed with abort()"));
}

TEST(WindowsCommand, ABundleHasTheHelperAndTheLicence) {
  Machine machine;
  EXPECT_EQ(machine.cleat({"bundle", "dist"}).status, 0);
  for (const char* file : {"OpenCL.dll", "cleat-helper.exe", "Cleat-LICENSE.txt"}) {
    EXPECT_TRUE(fs::exists(machine.root / "dist" / file)) << file;
  }
}

TEST(WindowsCommand, AdviceOnGivingAProgramCleatBringsTheHelper) {
  Machine machine;
  const fs::path program =
      Machine::copy(target().program("fallback"), machine.root / "theirs/app.exe");
  Machine::copy(target().library("fake_driver_like_a_loader"), machine.root / "theirs/OpenCL.dll");
  EXPECT_THAT(machine.cleat({"which", target().spell(program)}).out,
              HasSubstr("cleat-helper.exe into its folder"));
  EXPECT_THAT(machine.cleat({"run", target().spell(program)}).log,
              HasSubstr("cleat-helper.exe there"));
}

TEST(WindowsCommand, AMessageOfTheSystemsHasNoPlaceholder) {
  Machine machine;
  Machine::copy(target().library("helper"), machine.root / "library.exe");
  EXPECT_THAT(machine.cleat({"run", target().spell(machine.root / "library.exe")}).log,
              AllOf(HasSubstr("that file"), HasSubstr("(error 193)"), Not(HasSubstr("%"))));
}

TEST(WindowsCommand, RunGivesAProgramElsewhereCleatItsArgumentsAndItsStatus) {
  Machine machine;
  machine.install("both", {"numbered=1", "gpus=1"});
  const fs::path client =
      Machine::copy(target().program("client"), machine.root / "some where/client.exe");
  // Wine does not pass SetDllDirectory on, so there this works only where the system has no loader.
  const fs::path wines =
      fs::path(own_variable("WINEPREFIX")) / "drive_c/windows/system32/opencl.dll";
  fs::rename(wines, wines.string() + ".aside");
  const auto story =
      machine.cleat({"run", "--devices", "cpu", target().spell(client), "devices", "two words"});
  fs::rename(wines.string() + ".aside", wines);
  EXPECT_THAT(expect_cleat_answered(story).devices(), ElementsAre("both1"));
  EXPECT_THAT(story.lines(), Contains("two"));
  EXPECT_EQ(machine.cleat({"run", "cmd", "/c", "exit 7"}).status, 7);
  EXPECT_EQ(machine.cleat({"run", "no-such-program"}).status, 127);
}

}  // namespace
}  // namespace harness
