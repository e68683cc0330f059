// A check by root protects every user of the machine.
#include <unistd.h>

#include "harness/machine.h"

namespace harness {
namespace {

struct RootsCheck : Test {
  void SetUp() override {
    SKIP_UNLESS(geteuid() == 0, "only root can make one");
    machine.log_in("root");
    gpu.configure(wrong);
    fs::create_directory(home);
    machine.tool({"chown", "65534", home});
    Machine::copy(target().program("client"), machine.app / "client");
  }

  Story as_user(const std::string& command) const {
    return expect_cleat_answered(machine.execute(
        {"env", "HOME=" + home.string(), "XDG_RUNTIME_DIR=" + home.string(), "setpriv",
         "--reuid=65534", "--regid=65534", "--clear-groups", machine.app / "client", command}));
  }
  Strings users_devices() const { return as_user("devices").devices(); }

  Machine machine;
  const Options right = {"gpus=1", "cpus=0", "no_journal=1"};
  const Options wrong = {"gpus=1", "cpus=0", "no_journal=1", "wrong_result=1"};
  const Fake cpu = machine.install("cpu", {"no_journal=1"});
  const Fake gpu = machine.install("gpu");
  const fs::path home = machine.root / "user";
  const fs::path folder = "/var/cache/cleat";  // which log_in() has replaced
  const fs::path file = folder / "failed-checks.1";
};

TEST_F(RootsCheck, ItsFailureIsADoubtForAllUntilALaterOnePasses) {
  EXPECT_THAT(users_devices(), SizeIs(2));
  machine.execute({"sh", "-c", "umask 77; exec $0 check", machine.app / "client"});
  for (const char* mode : {"auto", "on-crash"}) {
    machine.set("CLEAT_PROBE", mode);
    EXPECT_THAT(users_devices(), ElementsAre("cpu device")) << mode;
  }
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms(0755));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms(0644));

  gpu.configure(right);
  as_user("check");
  gpu.configure(wrong);
  EXPECT_THAT(users_devices(), SizeIs(1)) << "a user's own check does not clear it";

  gpu.configure(right);
  machine.run({"check"});
  gpu.configure(wrong);
  EXPECT_THAT(users_devices(), SizeIs(2)) << "no trial is made any more";
}

TEST_F(RootsCheck, TheUsersOwnTrialDecides) {
  machine.run({"check"});
  gpu.configure(right);
  EXPECT_THAT(users_devices(), SizeIs(2));
}

TEST_F(RootsCheck, ACheckOfOtherDriversLeavesIt) {
  machine.run({"check"});
  machine.set("CLEAT_DRIVERS", "cpu");
  machine.run({"check"});
  machine.unset("CLEAT_DRIVERS");
  EXPECT_THAT(users_devices(), SizeIs(1));
}

TEST_F(RootsCheck, AFileThatIsDamagedOrThatOthersCouldHaveWrittenIsIgnored) {
  for (const char* damage : {"chown 65534 $0", "chmod g+w $0", "chown 65534 $1", "chmod o+w $1",
                             "truncate -s -1 $0", "sed -i s/gpu/cpu/ $0", "truncate -s 1G $0",
                             "rm $0; mkfifo -m 644 $0", "mv $0 $0.old; ln -s $0.old $0"}) {
    fs::remove_all(folder);
    machine.run({"check"});
    ASSERT_THAT(users_devices(), SizeIs(1));
    machine.tool({"sh", "-ec", damage, file, folder});
    const auto story = as_user("devices");
    EXPECT_THAT(story.devices(), SizeIs(2)) << damage;
    EXPECT_EQ(story.log, "") << damage;
  }
}

TEST_F(RootsCheck, ItSaysIfItCannotShareItsResult) {
  write_file(folder, "");
  EXPECT_THAT(machine.run({"check"}).json("/notes"), HasSubstr("other users will not learn"));
}

TEST_F(RootsCheck, NothingIsWrittenThereWithoutAFailureOrWithACacheFolderOfItsOwn) {
  gpu.configure(right);
  machine.run({"check"});
  gpu.configure(wrong);
  machine.set("CLEAT_CACHE_DIR", machine.cache);
  machine.run({"check"});
  EXPECT_FALSE(fs::exists(folder));
}

}  // namespace
}  // namespace harness
