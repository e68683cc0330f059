// The cache's file system fills up while a program runs. The program itself writes nothing there.
#include <unistd.h>

#include "harness/machine.h"

namespace harness {
namespace {

struct FullDisk : Test {
  void SetUp() override {
    SKIP_UNLESS(geteuid() == 0, "only root can mount a file system");
    machine.set("CLEAT_CACHE_DIR", machine.root / "cache/cleat");
    machine.set("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
    // A copy-on-write file system frees blocks at each sync, so it takes several rounds.
    write_file(machine.root / "fill",
               "for round in 1 2 3 4; do sync -f disk; cat /dev/zero >disk/big$round\n"
               "for i in $(seq 80); do head -c 4096 /dev/zero >>disk/small; done\n"
               "done 2>/dev/null; sync -f disk; ls cache/cleat >listed");
    machine.install("good", fault("daemon", "context", {"command=sh fill", "fault_where=app"}));
  }

  // `mount_disk` gives the folder `disk`, and `mount_cache` makes `cache` of that.
  void expect_kernel_runs(const std::string& mount_disk, const std::string& mount_cache) const {
    const auto story = machine.execute(
        {"unshare", "--mount", "sh", "-ec",
         "mkdir -p disk cache; " + mount_disk + "; " + mount_cache + "; exec $0 kernels",
         target().program("client")});
    EXPECT_THAT(story.computed(), ElementsAre("good")) << story.log;
  }

  Machine machine;
  const std::string directly = "mount --no-mtab --bind disk cache";
  const std::string as_in_container =
      "mkdir -p lower disk/upper disk/work; mount --no-mtab -t overlay "
      "-o lowerdir=lower,upperdir=disk/upper,workdir=disk/work none cache";
};

TEST_F(FullDisk, OnBtrfsTheProgramGoesOnWithNoMarker) {
  SKIP_UNLESS(Value(read_file("/proc/filesystems"), HasSubstr("btrfs")), "the kernel has no btrfs");
  const std::string btrfs =
      "rm -f image; truncate -s 130M image; mkfs.btrfs -q image >made; mount --no-mtab -o loop "
      "image disk";
  for (const auto& mount_cache : {directly, as_in_container}) {
    expect_kernel_runs(btrfs, mount_cache);
    EXPECT_THAT(read_file(machine.root / "listed"),
                AllOf(HasSubstr("plan"), Not(HasSubstr("marker"))));
  }
}

TEST_F(FullDisk, OnExt4ItGoesOnAndHasOne) {
  const std::string ext4 =
      "rm -f image; truncate -s 8M image; mkfs.ext4 -q image; mount --no-mtab -o loop image disk";
  for (const auto& mount_cache : {directly, as_in_container}) {
    expect_kernel_runs(ext4, mount_cache);
    EXPECT_THAT(read_file(machine.root / "listed"), HasSubstr("marker"));
  }
}

}  // namespace
}  // namespace harness
