// The RPMs, installed by rpm into an empty root, beside stand-ins for a distribution's packages.
// `.ci/run managers` runs these, since each builds Cleat.
#include "scenario/packages/packages.h"

namespace harness {
namespace {

struct RpmManagers : Packages {
  RpmManagers() {
    machine.tool({"sh", "-ec", R"(mkdir -p rpm/SOURCES; git -C "$0" ls-files -z |
        tar -C "$0" --null -T - --transform "s,^,cleat-$1/," -czf "rpm/SOURCES/cleat-$1.tar.gz")",
                  target().source, version});
  }

  // Debian has no database of RPM packages, and so meets no requirement of a build.
  void rpmbuild(const fs::path& spec, const std::string& options) const {
    machine.tool({"sh", "-ec",
                  R"(rpmbuild -bb --nodeps --define "_topdir $PWD/rpm" "$0" )" + options, spec});
  }

  void make_stand_in(const std::string& name, const std::string& architecture,
                     const std::string& fields = "Version: 2.3.4") const {
    write_file(machine.root / "stand-in.spec",
               "Name: " + name + "\nRelease: 1\nSummary: a stand-in\nLicense: MIT\n" + fields +
                   "\n%description\n%files\n");
    rpmbuild("stand-in.spec", "--target " + architecture);
  }

  // The stand-in for the rest of the system has what Cleat needs, unless that is a loader.
  void install_system() const {
    const std::string provides =
        machine
            .tool({"sh", "-ec", R"(rpm -qp --requires rpm/RPMS/*/cleat*.rpm |
        grep -vE '^(cleat|rpmlib|libOpenCL|ocl-icd)' | sed 's/^/Provides: /' | sort -u)"})
            .out;
    make_stand_in("system", "noarch", provides + "Version: 1");
    ASSERT_EQ(rpm("--install noarch/system-*").status, 0);
  }

  Story rpm(const std::string& arguments) const {
    return machine.execute(
        {"bash", "-ec",
         "cd rpm/RPMS; rpm --root \"$0/root\" --force-debian --noscripts " + arguments,
         machine.root});
  }

  std::string query(const std::string& arguments) const {
    return machine.tool({"sh", "-ec", "rpm --root \"$PWD/root\" -q " + arguments}).out;
  }

  // The debug log of a first start.
  std::string log_of(const Strings& command) {
    fs::remove_all(machine.cache);
    machine.set("CLEAT_LOG", "debug");
    const auto story = machine.execute(command);
    EXPECT_EQ(story.status, 0) << story.log;
    return story.log;
  }

  const fs::path spec = target().source / "packaging/rpm/cleat.spec";
  const fs::path usr = machine.root / "root/usr";
  const Strings on_systems_loader = {"env", "LD_LIBRARY_PATH=" + (usr / "lib64").string(), "clinfo",
                                     "--list"};
  const std::string version =
      machine.tool({target().program("cleat"), "--version"}).after("cleat ").at(0);
};

TEST_F(RpmManagers, TheCommandGoesBesideALoaderAndTheLibraryInItsPlaceForEachArchitecture) {
  rpmbuild(spec, "--define 'optflags -O0'");
  rpmbuild(spec,
           "--target i686 --nocheck --define 'optflags -O0' --define 'set_build_flags export "
           "CC=i686-linux-gnu-gcc CXX=i686-linux-gnu-g++'");
  install_system();
  for (const char* architecture : {"x86_64", "i686"}) make_stand_in("ocl-icd", architecture);
  ASSERT_EQ(rpm("--install */ocl-icd-*").log, "");

  ASSERT_EQ(rpm("--install x86_64/cleat-[0-9]*").log, "");
  EXPECT_THAT(machine.execute({usr / "bin/cleat", "run", target().program("fallback")}).lines(),
              squares_by_cleat);
  EXPECT_THAT(log_of({usr / "bin/cleat", "run", "clinfo", "--list"}),
              HasSubstr("starting a child"));
  EXPECT_THAT(rpm("--install x86_64/cleat-libs-*").log, HasSubstr("ocl-icd(x86-64) conflicts"));

  for (const std::string architecture : {"x86_64", "i686"}) {
    ASSERT_EQ(rpm("--erase ocl-icd." + architecture).log, "");
    ASSERT_EQ(rpm("--install " + architecture + "/cleat-{libs,devel}-*").log, "");
  }
  for (const char* name : {"'ocl-icd(x86-32)'", "'OpenCL-ICD-Loader(x86-64)'",
                           "'libOpenCL.so.1(OPENCL_3.0)(64bit)'"}) {
    EXPECT_EQ(query(std::string("--qf '%{NAME}' --whatprovides ") + name), "cleat-libs") << name;
  }
  EXPECT_THAT(log_of(on_systems_loader),
              AllOf(HasSubstr("Cleat"), Not(HasSubstr("starting a child"))));

  // Fedora wants every static library in a package of that name.
  EXPECT_THAT(query("--list cleat cleat-libs cleat-devel"), Not(HasSubstr(".a\n")));
  const std::string finds_cleat = "-DCleat_DIR=" + (usr / "lib64/cmake/Cleat").string();
  build(example, finds_cleat);
  EXPECT_THAT(log_of({machine.root / "build/fallback"}), HasSubstr("starting a child"));
  ASSERT_EQ(rpm("--install */cleat-static-*").log, "");
  fs::remove_all(machine.root / "build");
  build(example / "plugin", finds_cleat);
}

TEST_F(RpmManagers, ThePlainBuildUpgradesTheLastRelease) {
  rpmbuild(spec, "--without guard --define 'optflags -O0'");
  install_system();
  const std::string needs_library = "Version: 0.4.0\nRequires: cleat-libs%{_isa} = 0.4.0-1";
  make_stand_in("cleat-libs", "x86_64",
                "Version: 0.4.0\nProvides: ocl-icd = 2.3.4\nConflicts: ocl-icd");
  for (const char* name : {"cleat", "cleat-devel"}) make_stand_in(name, "x86_64", needs_library);
  ASSERT_EQ(rpm("--install x86_64/cleat*-0.4.0-*").log, "");

  ASSERT_EQ(rpm("--upgrade x86_64/cleat*-" + version + "-*").log, "");
  EXPECT_THAT(lines_of(query("--qf '%{VERSION}\\n' cleat cleat-libs cleat-devel")),
              ElementsAre(version, version, version));
  EXPECT_THAT(query("--info cleat-libs"), HasSubstr("It starts no process and writes no file"));
  EXPECT_THAT(log_of(on_systems_loader), HasSubstr("has no guard"));
}

}  // namespace
}  // namespace harness
