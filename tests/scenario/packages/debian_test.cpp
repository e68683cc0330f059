// The Debian packages, really installed, in a throw-away overlay of this system.
#include "harness/machine.h"
#include "released/releases.h"

namespace harness {
namespace {

struct Debian : Test {
  void SetUp() override {
    const fs::path built = own_variable("CLEAT_TEST_DEBIAN");
    ASSERT_NE(built, "") << "CLEAT_TEST_DEBIAN must name the folder that .ci/debian.sh built into";
    for (const char* architecture : {"amd64", "i386"}) {
      for (const auto& entry : fs::directory_iterator(built / architecture)) {
        const fs::path& file = entry.path();
        const bool has_debug_symbols = file.string().find("dbgsym") != std::string::npos;
        if (file.extension() != ".deb" || has_debug_symbols) continue;
        Machine::copy(file, machine.root / architecture / file.filename());
      }
    }
    machine.variables = target().variables;
  }

  // A package with these control fields, and empty files.
  void make_package(const std::string& name, const std::string& fields,
                    const Strings& files = {}) const {
    write_file(
        machine.root / name / "DEBIAN/control",
        "Package: " + name + "\nMaintainer: nobody\nDescription: a stand-in\n" + fields + "\n");
    for (const auto& file : files) write_file(machine.root / name / file, "");
    machine.tool({"dpkg-deb", "--build", name});
  }

  // The test's folder is the current one there. Lines that start with "= " are for the test to
  // read.
  Strings in_scratch_root(const std::string& script) const {
    write_file(machine.root / "script", R"sh(
      cd /mnt; export DEBIAN_FRONTEND=noninteractive
      rm -f /var/lib/dpkg/triggers/File
      get() { apt-get install -qq --no-install-recommends -o APT::Sandbox::User=root "$@"; }
      loader() { echo "= $(clinfo | sed -n 's/ *ICD loader Name *//p') $(clinfo --list | grep -c Device)"; }
      mode() {
        CLEAT_LOG=debug CLEAT_CACHE_DIR=$(mktemp -dp /mnt) "$@" >/dev/null 2>log
        if grep -q 'starting a child' log; then echo "= $1 auto"; else echo "= $1 on-crash"; fi
      }
      )sh" + script);
    fs::create_directory(machine.root / "layer");
    const auto story = machine.execute({"unshare", "--mount", "sh", "-ec", R"sh(
      mount --no-mtab -t tmpfs none layer; mkdir layer/upper layer/work layer/root
      mount --no-mtab -t overlay -o lowerdir=/,upperdir=layer/upper,workdir=layer/work none layer/root
      for folder in dev proc sys; do mount --no-mtab --rbind /$folder layer/root/$folder; done
      mount --no-mtab --bind . layer/root/mnt
      exec chroot layer/root sh -e /mnt/script)sh"});
    EXPECT_EQ(story.status, 0) << story.out << story.log;
    return story.after("= ");
  }

  Machine machine;
};

TEST_F(Debian, TheCommandInstallsBesideOclIcdAndRunsAKernelOnPocl) {
  machine.tool({"cc", "-w", "-I", target().source / "include",
                target().source / "examples/fallback.c", "-l:libOpenCL.so.1", "-o", "example"});
  const Strings seen = in_scratch_root(R"sh(
      get --install-recommends ./amd64/cleat_*.deb; loader
      echo "= $(cleat | grep -c 'cleat run')"
      export CLEAT_DRIVERS='pocl*'
      cleat run --trace ./example | sed 's/^/= /'
      mode cleat run clinfo --list
      apt-get purge -qq cleat; loader)sh");
  EXPECT_THAT(seen, ElementsAre("OpenCL ICD Loader 1", "1", StartsWith("Cleat chose pthread"),
                                "The sum of the squares is 333833500, by OpenCL", "cleat auto",
                                "OpenCL ICD Loader 1"));
}

TEST_F(Debian, OnlyTheSystemsLoaderDefaultsToOnCrash) {
  write_file(machine.root / "app/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
    project(App C)
    find_package(Cleat REQUIRED)
    foreach(name linked private bundled)
      add_executable(${name} main.c)
      set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${name})
    endforeach()
    target_link_libraries(linked Cleat::OpenCL)
    cleat_bundle(private PRIVATE)
    cleat_bundle(bundled COMMAND))");
  write_file(machine.root / "app/main.c", R"(#include <CL/cl.h>
    int main(void) { cl_uint count; return clGetPlatformIDs(0, NULL, &count); })");
  const Strings seen = in_scratch_root(R"sh(
      get ./amd64/*.deb
      cmake -S app -B build -G Ninja; cmake --build build
      mode clinfo --list
      mode cleat run clinfo --list
      for name in linked private bundled; do mode build/$name/$name; done
      cleat bundle dist; mode env LD_LIBRARY_PATH=dist clinfo --list
      # The changelog's step, in a folder that stands for the site's.
      mkdir site; echo libpocl.so.2 >site/pocl.icd; echo CLEAT_PROBE=auto >site/cleat.conf
      export OCL_ICD_VENDORS=site; mode clinfo --list)sh");
  EXPECT_THAT(seen, ElementsAre("clinfo on-crash", "cleat auto", "build/linked/linked on-crash",
                                "build/private/private auto", "build/bundled/bundled auto",
                                "env auto", "clinfo auto"));
}

// The two have different copies of the library.
TEST_F(Debian, WhatTheCommandFindsProtectsTheSystemsPrograms) {
  machine.install("bad", fault("segfault", "platform_ids", {"no_journal=1"}));
  machine.install("good", {"no_journal=1"});
  Machine::copy(target().program("client"), machine.root / "client");
  const Strings seen = in_scratch_root("own=" + machine.root.string() + R"sh(
      get ./amd64/*.deb
      mkdir -p $own; mount --no-mtab --bind /mnt $own
      export OCL_ICD_VENDORS=vendors CLEAT_CACHE_DIR=/mnt/first
      for start in 1 2; do ./client list && echo "= runs" || echo "= crashes"; done
      export CLEAT_CACHE_DIR=/mnt/second
      cleat check; ./client list && echo "= runs")sh");
  EXPECT_THAT(seen, ElementsAre("crashes", "runs", "runs"));
}

TEST_F(Debian, TheyTakeOclIcdsPlaceForBothArchitecturesAndGiveItBack) {
  machine.tool({"apt-get", "download", "-o", "APT::Sandbox::User=root", "ocl-icd-libopencl1"});
  // What 32-bit Wine asks for.
  make_package(
      "like-wine",
      "Version: 1\nArchitecture: i386\n"
      "Depends: ocl-icd-libopencl1 | libopencl1, ocl-icd-libopencl1 (>= 1.0) | libopencl-1.2-1");
  const Strings seen = in_scratch_root(R"sh(
      loader
      get ./amd64/*.deb; loader
      echo "= $(cleat | grep -c 'cleat run') $(dpkg-query -Wf '${db:Status-Status} ' clinfo intel-opencl-icd)"
      apt-get --simulate install libclfft-dev libstarpu-dev >plan; echo "= $(grep -c ^Remv plan)"
      mkdir debian; : >debian/control
      echo "= $(dpkg-shlibdeps -O /usr/bin/clpeak | grep -o 'cleat[^,]*1.2-1')"
      dpkg --add-architecture i386
      dpkg --install --ignore-depends=libc6:i386,libc6-i386:i386 i386/cleat-libopencl1*.deb
      dpkg --install like-wine.deb; loader
      dpkg --purge like-wine cleat-libopencl1:i386
      get ./ocl-icd*.deb; loader; echo "= $(dpkg-query -Wf '${db:Status-Status}' cleat)")sh");
  EXPECT_THAT(seen, ElementsAre("OpenCL ICD Loader 1", "Cleat 1", "0 installed installed ", "0",
                                "cleat-libopencl1 (>= 0.2.0) | libopencl-1.2-1", "Cleat 1",
                                "OpenCL ICD Loader 1", "installed"));
}

// The README's commands, with the files brought in by way of a folder.
TEST_F(Debian, AnInstallationInUsrLocalServesEveryProgramUntilItIsRemoved) {
  machine.tool(
      {"env", "DESTDIR=stage", "cmake", "--install", target().build, "--prefix", "/usr/local"});
  Machine::copy(target().build / "install_manifest.txt", machine.root / "install_manifest.txt");
  const Strings seen = in_scratch_root(R"sh(
      cp -a stage/usr/local/. /usr/local; ldconfig; loader
      xargs rm <install_manifest.txt && ldconfig; loader
      echo "= $(find /usr/local -name '*leat*' ! -type d | wc -l)")sh");
  EXPECT_THAT(seen, ElementsAre("Cleat 1", "OpenCL ICD Loader 1", "0"));
}

TEST_F(Debian, TheLibraryNamesTheGlibcThatItNeeds) {
  EXPECT_THAT(machine.tool({"sh", "-c", "dpkg-deb --field amd64/cleat-lib*.deb Depends"}).out,
              StartsWith("libc6 (>= 2."));
}

struct ReleasedDebian : Debian, WithRelease {};
INSTANTIATE_TEST_SUITE_P(Each, ReleasedDebian, ValuesIn(releases()), name_after_release);

TEST_P(ReleasedDebian, ItsPackagesUpgrade) {
  for (fs::path record : fs::directory_iterator(released / "debian")) {
    if (record.extension() != ".control") continue;
    const std::string fields = read_file(record);
    make_package(record.stem(), fields, lines_of(read_file(record.replace_extension(".files"))));
  }
  const Strings seen = in_scratch_root(R"sh(
      versions() { echo "=" $(dpkg-query -Wf '${Version}\n' 'cleat*' | sort -u); }
      get ./cleat*.deb; versions
      get ./amd64/*.deb; versions; loader; echo "= $(cleat --version)"; dpkg --audit)sh");
  const std::string today = machine.cleat({"--version"}).after("cleat ").at(0);
  EXPECT_NE(today, GetParam());
  EXPECT_THAT(seen, ElementsAre(GetParam(), today, "Cleat 1", "cleat " + today));
}

}  // namespace
}  // namespace harness
