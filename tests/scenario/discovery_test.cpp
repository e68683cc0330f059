// Finding drivers, however they are registered.
#include "harness/machine.h"

namespace harness {
namespace {

std::string as_utf16(const std::string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : fs::path(std::u8string(text.begin(), text.end())).u16string()) {
    const auto low = static_cast<char>(unit & 0xFF);
    const auto high = static_cast<char>(unit >> 8);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(Discovery, AnIcdFileIsReadAsPeopleSaveIt) {
  using Form = std::function<std::string(const std::string&)>;
  const std::vector<Form> forms = {
      [](auto path) { return path; },
      [](auto path) { return path + "\r\n"; },
      [](auto path) { return "# old Mac\r" + path + "\r"; },
      [](auto path) { return "\xEF\xBB\xBF" + path + "\n"; },
      [](auto path) { return "\xFF\xFE" + as_utf16(path + "\r\n", false); },
      [](auto path) { return "\xFE\xFF" + as_utf16(path + "\r\n", true); },
      [](auto path) { return "\n\n  # a comment\n \t" + path + "  \nanother line\n"; },
      [](auto path) { return "\"" + path + "\"\n"; },
      [](auto path) { return "'" + path + "' # quoted\n"; },
      [](auto path) { return "\xE2\x80\x9C" + path + "\xE2\x80\x9D\n"; },
      [](auto path) { return path + "\xC2\xA0\n"; },
      [](auto path) { return path + "  # the driver\n"; },
  };
  Machine machine;
  Strings names;
  for (const auto& form : forms) {
    names.push_back("form " + std::string(1, static_cast<char>('a' + names.size())));
    write_file(machine.vendors / (names.back() + (names.size() % 2 == 0 ? ".icd" : ".ICD")),
               form(machine.place(names.back()).spelled()));
  }
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAreArray(names));
  EXPECT_EQ(story.log, "");
}

TEST(Discovery, Utf16WithoutItsMarkIsToldToBeSavedAsUtf8) {
  for (const bool big_endian : {false, true}) {
    Machine machine;
    write_file(machine.vendors / "wide.icd", as_utf16(machine.place("wide").spelled(), big_endian));
    write_file(machine.vendors / "wide.rules", as_utf16("deny reason=x\r\n", big_endian));
    EXPECT_THAT(lines_of(machine.run({"list"}).log),
                AllOf(SizeIs(2), Each(HasSubstr("Save it as UTF-8"))));
  }
}

TEST(Discovery, PathsMayBeRelativeOrBare) {
  Machine machine;
  const auto file = [&](const std::string& name) {
    return machine.place(name).library.filename().string();
  };
  write_file(machine.vendors / "a.icd", "$ORIGIN/../drivers/a/" + file("a"));
  write_file(machine.vendors / "b.icd", "${ORIGIN}/../drivers/b/" + file("b"));
  write_file(machine.vendors / "c.icd", "../drivers/c/" + file("c"));
  write_file(machine.vendors / "d.icd", "drivers/d/" + file("d"));  // from the current folder
  for (const auto& [name, folder] : {std::pair("e", machine.app), {"f", machine.vendors}}) {
    const Fake bare{name, Machine::copy(target().library("fake_driver"), folder / file(name))};
    bare.configure({});
    write_file(machine.vendors / (bare.name + ".icd"), bare.library.filename().string());
  }
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("a", "b", "c", "d", "e", "f"));
}

TEST(Discovery, PathsMayHoldAnyCharacter) {
  Machine machine;
  const std::string name = "pil\u00F3t\u00E1 \u30C9\u30E9\u30A4\u30D0 \U0001F600";
  machine.install(name);
  machine.set_paths("CLEAT_CACHE_DIR", {machine.root / name});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre(name));
  EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "cached");
}

TEST(Discovery, BadFilesCostNoOtherDriver) {
  Machine machine;
  machine.install("good");
  const std::string library = read_file(target().library("fake_driver"));
  const auto install_bytes = [&](const std::string& name, const std::string& bytes) {
    write_file(machine.root / (name + target().library_suffix), bytes);
    machine.register_library(name, machine.root / (name + target().library_suffix));
  };
  write_file(machine.vendors / "empty.icd", "");
  write_file(machine.vendors / "comments.icd", "# nothing else\n");
  write_file(machine.vendors / "binary.icd", library.substr(0, 2000));
  write_file(machine.vendors / "huge.icd", std::string(65537, 'x'));
  fs::create_directory(machine.vendors / "folder.icd");
  machine.register_library("leftover", machine.root / "gone.so");
  write_file(machine.vendors / "bare.icd", "libnowhere.so");
  install_bytes("text", "not a library\n");
  install_bytes("stub", library.substr(0, 40));
  install_bytes("cut", library.substr(0, library.size() / 2));
  std::string foreign = library;
  foreign.replace(target().windows ? foreign.find(std::string("PE\0\0", 4)) + 4 : 18, 2,
                  target().windows ? "\xC4\x01" : std::string("\x28\0", 2));
  install_bytes("foreign", foreign);
  machine.register_library("itself", machine.app / target().loader.filename());
  machine.register_library(
      "loader",
      Machine::copy(target().loader, machine.root / "other" / target().loader.filename()));
  machine.install("plain", {}, "helper");
  machine.install("greedy", {"platforms=257"});

  const std::vector<std::array<const char*, 3>> expected = {
      {"empty", "skipped", "names no library"},
      {"comments", "skipped", "names no library"},
      {"binary", "skipped", "not text"},
      {"huge", "skipped", "64 KiB"},
      {"folder", "skipped", "is a folder"},
      {"leftover", "failed", "gone.so was not found"},
      {"bare", "failed", "libnowhere.so was not found"},
      {"text", "skipped", "not a shared library"},
      {"stub", "skipped", "truncated"},
      {"cut", "skipped", "truncated"},
      {"foreign", "skipped", "another architecture: it is arm"},
      {"itself", "skipped", "is an ICD loader"},
      {"loader", "skipped", "is an ICD loader"},
      {"plain", "failed", "not an OpenCL ICD"},
      {"greedy", "skipped", "257 platforms"}};
  for (const char* probe : {"auto", "off"}) {
    machine.set("CLEAT_PROBE", probe);
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_EQ(story.log, "");
    for (const auto& [name, status, reason] : expected) {
      EXPECT_EQ(story.driver(name + std::string(".icd"), "status"), status) << name;
      EXPECT_THAT(story.driver(name + std::string(".icd"), "reason"), HasSubstr(reason));
    }
  }
}

TEST(Discovery, OnlyTheFirst1024EntriesAreRead) {
  Machine machine;
  machine.install("a");
  for (int index = 1000; index < 2023; ++index) {
    write_file(machine.vendors / ("b" + std::to_string(index) + ".icd"), "");
  }
  machine.install("y");
  machine.install("z");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("a"));
  EXPECT_THAT(story.driver("y.icd", "reason"), HasSubstr("leaves out 2"));
  EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("only the first 1024 entries")));
}

TEST(Discovery, DuplicatesMergeByFileAndNeverByName) {
  Machine machine;
  const auto original = machine.install("a");
  fs::create_hard_link(original.library, original.folder() / ("link" + target().library_suffix));
  machine.register_library("b", original.folder() / ("link" + target().library_suffix));
  const Fake namesake{
      "a", Machine::copy(original.library, machine.root / "copy" / original.library.filename())};
  namesake.configure({});
  machine.register_library("c", namesake.library);
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("a", "a"));
  EXPECT_THAT(story.driver("b.icd", "reason"), AllOf(HasSubstr("duplicate"), HasSubstr("a.icd")));
  EXPECT_EQ(story.json("/notes/0/reason"), "a device is offered by both a.icd and c.icd");
}

TEST(Discovery, PlatformsGoByFilenamesThenDevicesThenName) {
  Machine machine;
  machine.install("a-none", {"cpus=0"});
  machine.install("b-cpu");
  machine.install("B-cpu2");
  machine.install("c-cpu-and-more", {"accelerators=1"});
  machine.install("d-cpus", {"cpus=2"});
  machine.install("e-gpu", {"gpus=1", "cpus=0"});
  machine.set("OCL_ICD_FILENAMES", target().list_separator +
                                       machine.place("z", {"cpus=0"}).spelled() +
                                       target().list_separator + target().list_separator +
                                       machine.place("y", {"gpus=1"}).spelled());
  machine.set("CLEAT_SKIP_EMPTY", "0");
  const auto by_devices =
      ElementsAre("z", "y", "e-gpu", "d-cpus", "c-cpu-and-more", "B-cpu2", "b-cpu", "a-none");
  const auto as_found =
      ElementsAre("z", "y", "B-cpu2", "a-none", "b-cpu", "c-cpu-and-more", "d-cpus", "e-gpu");
  for (const char* probe : {"auto", "off"}) {
    machine.set("CLEAT_PROBE", probe);
    machine.unset("OCL_ICD_PLATFORM_SORT");
    EXPECT_THAT(machine.run({"list"}).platforms(), target().windows ? as_found : by_devices);
    machine.set("OCL_ICD_PLATFORM_SORT", "devices");
    EXPECT_THAT(
        machine.run({"list"}).platforms(),
        ElementsAre("y", "e-gpu", "d-cpus", "c-cpu-and-more", "B-cpu2", "b-cpu", "z", "a-none"));
  }
  machine.set("OCL_ICD_PLATFORM_SORT", "none");
  EXPECT_THAT(machine.run({"list"}).platforms(), as_found);
}

TEST(Discovery, CustomDevicesCount) {
  Machine machine;
  machine.install("a-none", {"cpus=0"});
  machine.install("custom", {"cpus=0", "customs=2"});
  machine.set("OCL_ICD_PLATFORM_SORT", "devices");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("custom"));
  EXPECT_EQ(story.driver("custom.icd", "status"), "ok");
  EXPECT_EQ(story.driver("custom.icd", "platforms/0/devices/1/type"), "custom");
  machine.set("CLEAT_SKIP_EMPTY", "0");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("custom", "a-none"));
}

TEST(Discovery, ALoaderIsToldByWhatItDoesAndNotByItsName) {
  Machine machine;
  const Fake driver{"embedded", Machine::copy(target().library("fake_driver_like_a_loader"),
                                              machine.root / "soc" / target().loader.filename())};
  driver.configure({});
  machine.register_library("embedded", driver.library);
  machine.register_library(
      "renamed", Machine::copy(target().loader, machine.root / ("x" + target().library_suffix)));
  const auto story = machine.run({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("embedded"));
  EXPECT_THAT(story.driver("renamed.icd", "reason"), HasSubstr("is an ICD loader"));
}

struct Namesakes : Test {
  void install_twice(const Options& options) {
    for (const auto& [name, file] : {std::pair("first", first), {"second", second}}) {
      write_file(file, machine.place(name, options).spelled());
    }
    machine.set_paths("OCL_ICD_VENDORS", {first.parent_path(), second.parent_path()});
  }

  Machine machine;
  const fs::path first = machine.root / "env, mine/pocl.icd";
  const fs::path second = machine.vendors / "pocl.icd";
};

// Follows: superseded
TEST_F(Namesakes, OfTwoThatClashTheFirstIsUsedWithNoWarningAndTheRemedySwapsThem) {
  install_twice(fault("abort", "constructor", {"mark=pocl", "fault_after=pocl"}));
  for (const char* probe : {"auto", "auto", "off"}) {
    machine.set("CLEAT_PROBE", probe);
    machine.unset("CLEAT_DRIVERS");
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("first"));
    EXPECT_EQ(story.log, "");
    EXPECT_EQ(story.json("/drivers/1/status"), "skipped");
    EXPECT_THAT(story.json("/drivers/1/reason"), HasSubstr(target().spell(first)));
    machine.follow(story.json("/drivers/1/remedy"));
    EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("second"));
  }
}

TEST_F(Namesakes, TwoThatWorkTogetherAreBothOfferedAndToldApartByPath) {
  install_twice({});
  machine.set("CLEAT_LOG", "info");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("first", "second"));
  EXPECT_THAT(story.log,
              AllOf(HasSubstr(target().spell(first)), HasSubstr(target().spell(second))));
  for (const auto& path : {second, machine.vendors, machine.vendors / "*"}) {
    machine.set("CLEAT_DRIVERS", target().spell(path));
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("second")) << path;
  }
}

TEST(Discovery, TheVendorsVariableTakesFoldersFilesAndLibraries) {
  Machine machine;
  machine.install("a");
  machine.install("b");
  const auto loose = machine.place("c");
  const auto listed = [&] { return machine.run({"list"}).platforms(); };
  machine.set_paths("OCL_ICD_VENDORS", {machine.vendors / "b.icd"});
  EXPECT_THAT(listed(), ElementsAre("b"));
  machine.set_paths("OCL_ICD_VENDORS", {loose.library});
  EXPECT_THAT(listed(), ElementsAre("c"));
  machine.set_paths("OCL_ICD_VENDORS", {loose.library, machine.vendors, machine.vendors});
  EXPECT_THAT(listed(), ElementsAre("c", "a", "b"));

  machine.set_paths("OPENCL_VENDOR_PATH", {machine.vendors});
  machine.set("OCL_ICD_VENDORS", "");
  EXPECT_THAT(listed(), ElementsAre("a", "b"));
  machine.set("OCL_ICD_VENDORS", "a.icd");
  EXPECT_THAT(listed(), ElementsAre("a"));
  write_file(machine.root / "here.icd", loose.spelled());
  machine.set("OCL_ICD_VENDORS", "here.icd");
  EXPECT_THAT(listed(), ElementsAre("c"));
}

TEST(Discovery, AVendorsFolderBesideTheLibraryIsSearchedUnlessReplaced) {
  Machine machine;
  write_file(machine.app / "vendors/bundled.icd", machine.place("bundled").spelled());
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "bundled*");  // this machine's own drivers stay out of it
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("bundled"));
}

TEST(Discovery, TheIcdExtensionIsRequiredUnlessAssumed) {
  Machine machine;
  machine.install("plain", {"extensions=cl_khr_fp64"});
  const auto refused = machine.run({"list", "report"});
  EXPECT_THAT(refused.platforms(), IsEmpty());
  EXPECT_EQ(refused.driver("plain.icd", "status"), "failed");
  EXPECT_THAT(refused.log,
              AllOf(HasSubstr("cl_khr_icd"), HasSubstr("OCL_ICD_ASSUME_ICD_EXTENSION=1")));
  machine.set("OCL_ICD_ASSUME_ICD_EXTENSION", "1");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("plain"));
  machine.set("CLEAT_STRICT", "Yes");
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
}

}  // namespace
}  // namespace harness
