// Files, permissions and privileges that only Linux has.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/machine.h"

namespace harness {
namespace {

constexpr uid_t nobody = 65534;

TEST(System, FifosAndDanglingLinksNeverBlock) {
  Machine machine;
  machine.install("good");
  ASSERT_EQ(mkfifo((machine.vendors / "fifo.icd").c_str(), 0600), 0);
  ASSERT_EQ(mkfifo((machine.vendors / "fifo.rules").c_str(), 0600), 0);
  machine.register_library("names-fifo", machine.vendors / "fifo.icd");
  fs::create_symlink("/dev/zero", machine.vendors / "endless.icd");
  fs::create_symlink("nowhere", machine.vendors / "dangling.icd");
  fs::create_symlink("loop.icd", machine.vendors / "loop.icd");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  for (const char* name : {"fifo.icd", "names-fifo.icd", "endless.icd"}) {
    EXPECT_THAT(story.driver(name, "reason"), HasSubstr("not a regular file"));
  }
  for (const char* name : {"dangling.icd", "loop.icd"}) {
    EXPECT_THAT(story.driver(name, "reason"), HasSubstr("dangling link"));
  }
  EXPECT_THAT(story.log, HasSubstr("fifo.rules is not a regular file"));
}

TEST(System, ALibraryInAPrefixFindsThePrefixsDrivers) {
  Machine machine;
  Machine::copy(target().loader, machine.root / "prefix/lib/libOpenCL.so.1");
  write_file(machine.root / "prefix/etc/OpenCL/vendors/conda.icd",
             machine.place("conda").spelled());
  machine.set("LD_LIBRARY_PATH", "prefix/lib");
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "conda*");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("conda"));
  EXPECT_EQ(story.json("/searched/2/path"), "/etc/OpenCL/vendors");
}

TEST(System, ThePrefixIsFoundHoweverItsFolderIsSpeltAndItsSubfoldersAreRead) {
  Machine machine;
  const fs::path prefix = machine.root / "prefix";
  Machine::copy(target().loader, prefix / "lib/libOpenCL.so.1");
  fs::create_directory(prefix / "lib/plugins");
  fs::create_directory_symlink(prefix / "lib", machine.root / "link");
  write_file(prefix / "etc/OpenCL/vendors/conda.icd", machine.place("conda").spelled());
  machine.install("conda-linked");
  fs::create_directory_symlink(machine.vendors, prefix / "etc/OpenCL/vendors/linked");
  fs::create_directory_symlink(".", prefix / "etc/OpenCL/vendors/loop");
  machine.unset("OCL_ICD_VENDORS");
  machine.set("CLEAT_DRIVERS", "conda*");
  for (const auto& folder : {prefix / "lib/.", prefix / "lib/plugins/..", machine.root / "link"}) {
    machine.set("LD_LIBRARY_PATH", folder);
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("conda", "conda-linked")) << folder;
  }
}

TEST(System, ABareNameGivesTheFileThatDlopenGives) {
  SKIP_UNLESS(fs::exists("/lib64/ld-linux-x86-64.so.2"), "the folders' names are x86-64's");
  Machine machine;
  write_file(machine.vendors / "bare.icd", "libbare.so");
  const auto place = [&](const std::string& name, const std::string& folder) {
    Fake fake{name,
              Machine::copy(target().library("fake_driver"), machine.app / folder / "libbare.so")};
    fake.configure({});
    return fake.library;
  };
  const fs::path plain = place("plain", ".");
  place("never", "glibc-hwcaps/no-such-level");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("plain"));
  const fs::path tuned = place("tuned", "glibc-hwcaps/x86-64-v2");
  EXPECT_EQ(machine.run({"report"}).driver("bare.icd", "library"), tuned);
  machine.set("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-SSE4_2");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("plain"));
  machine.unset("GLIBC_TUNABLES");
  fs::resize_file(plain, 100);
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("tuned"));
}

TEST(System, TheCacheGoesToTheFirstUsablePlace) {
  Machine machine;
  machine.install("good");
  machine.use_usual_cache();
  for (const char* folder : {"run", "tmp", "elsewhere"}) {
    fs::create_directory(machine.root / folder);
  }
  machine.set("XDG_RUNTIME_DIR", machine.root / "run");
  machine.set("TMPDIR", machine.root / "tmp");
  EXPECT_THAT(machine.run({"report"}).json("/loader/cache"),
              StartsWith(machine.root / "run/cleat/"));
  // Someone has put a link there.
  fs::remove_all(machine.root / "run/cleat");
  fs::create_symlink(machine.root / "elsewhere", machine.root / "run/cleat");
  const fs::path plan = machine.run({"report"}).json("/loader/cache");
  EXPECT_EQ(plan.parent_path(), machine.root / ("tmp/cleat-" + std::to_string(geteuid())));
  EXPECT_EQ(fs::status(plan.parent_path()).permissions(), fs::perms(0700));
}

TEST(System, AnotherUsersPlanIsIgnored) {
  SKIP_UNLESS(geteuid() == 0, "only root can give a file away");
  Machine machine;
  machine.install("good");
  for (const bool whole_folder : {false, true}) {
    machine.run({"list"});
    for (const auto& path : whole_folder ? std::vector{machine.cache} : machine.cached_plans()) {
      ASSERT_EQ(chown(path.c_str(), nobody, nobody), 0);
    }
    EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "fresh");
  }
}

TEST(System, AProcessThatNeverGivesUpItsTurnIsNotAwaitedForEver) {
  Machine machine;
  machine.install("good");
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000");
  machine.run({"list"});
  const fs::path plan = machine.cached_plan();
  for (const auto& file : machine.cached_plans()) fs::remove(file);
  const int lock = creat((plan.string() + ".lock").c_str(), 0600);
  ASSERT_EQ(lockf(lock, F_TLOCK, 0), 0);
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("good"));
  // Had it been able to take the lock, it would have removed the file.
  EXPECT_TRUE(fs::exists(plan.string() + ".lock"));
  close(lock);
}

TEST(System, ASetUidProgramIgnoresTheVariablesAndTheCache) {
  SKIP_UNLESS(geteuid() == 0, "only root can make a set-uid program for another user");
  Machine machine;
  const auto planted = machine.install("planted");
  machine.set_paths("OCL_ICD_FILENAMES", {planted.library});
  machine.set_paths("OPENCL_LAYERS", {machine.place("layer", {}, "fake_layer").library});
  machine.set("OCL_ICD_ASSUME_ICD_EXTENSION", "1");
  write_file(machine.app / "vendors/own.icd", machine.place("own").spelled());
  // Keeps this machine's own drivers out of it.
  write_file(machine.app / "vendors/own.rules",
             "allow library=libown.so reason=ours\nallow library=libplanted.so reason=bait\ndeny "
             "reason=others");
  const fs::path program = Machine::copy(target().program("client"), machine.app / "privileged");
  machine.tool({"patchelf", "--set-rpath", machine.app, program});
  ASSERT_EQ(chown(program.c_str(), nobody, nobody), 0);
  fs::permissions(program, fs::perms(04755));

  const auto story = expect_cleat_answered(machine.execute({program, "list", "report"}));
  EXPECT_THAT(story.platforms(), ElementsAre("own"));
  EXPECT_EQ(story.json("/layers"), "[]");
  EXPECT_THAT(story.json("/variables"), Not(HasSubstr("false")));
  EXPECT_THAT(story.json("/notes"), AllOf(HasSubstr("OCL_ICD_FILENAMES is ignored"),
                                          HasSubstr("starts no child and ignores the cache")));
  EXPECT_FALSE(fs::exists(machine.cache));
}

// Follows: not_registered
TEST(System, AnUnregisteredNvidiaDriverIsReportedNotLoadedAndTheRemedyCures) {
  Machine machine;
  const Fake nvidia{"NVIDIA", Machine::copy(target().library("fake_driver"),
                                            machine.root / "nvidia/libnvidia-opencl.so.1")};
  nvidia.configure({});
  machine.search_first(nvidia.folder());
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.driver("libnvidia-opencl.so.1", "reason"),
              EndsWith("installed but not registered"));
  EXPECT_THAT(story.driver("libnvidia-opencl.so.1", "remedy"),
              AllOf(HasSubstr("nvidia.icd"), EndsWith("OCL_ICD_FILENAMES=" + nvidia.spelled())));
  EXPECT_THAT(nvidia.journal(""), IsEmpty());
  machine.set("OCL_ICD_FILENAMES", nvidia.spelled());
  const auto cured = machine.run({"kernels", "report"});
  EXPECT_THAT(cured.computed(), ElementsAre("NVIDIA"));
  EXPECT_THAT(cured.out, Not(HasSubstr("not registered")));
}

// Follows: wrong_suffix
TEST(System, AFileWithTheWrongSuffixIsReportedAndTheRemedyCures) {
  Machine machine;
  write_file(machine.vendors / "it's mine.icd.txt", machine.place("mine").spelled());
  write_file(machine.vendors / "README", "Put .icd files here.\n");
  const auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("README", "status"), "no such driver");
  const std::string remedy = story.driver("it's mine.icd.txt", "remedy");
  machine.tool({"sh", "-c", remedy.substr(remedy.find("mv "))});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("mine"));
}

}  // namespace
}  // namespace harness
