// For tests that build other projects against a packaged Cleat.
#pragma once

#include <unistd.h>

#include "harness/real_drivers.h"

namespace harness {

inline const auto squares_by_cleat =
    ElementsAre(StartsWith("Cleat chose "), "The sum of the squares is 333833500, by OpenCL");

// The first example in that language on a page of the manual.
inline std::string code_in(const std::string& page, const std::string& language) {
  const std::string text = read_file(target().source / page);
  const size_t start = text.find('\n', text.find("```" + language + "\n"));
  return text.substr(start, text.find("```", start) - start);
}

// With the test's own variables, which lead to the package cache and through any proxy.
inline void micromamba(const fs::path& prefix, Strings command) {
  Variables own;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    own[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
  }
  command.insert(command.begin(), "micromamba");
  command.insert(command.end(), {"--yes", "--quiet", "--prefix", prefix, "--override-channels",
                                 "--channel", "conda-forge"});
  const Finished finished = Process(command, own, prefix.parent_path()).wait();
  ASSERT_EQ(finished.status, 0) << finished.out << finished.log;
}

struct Packages : Test {
  void SetUp() override {
    INSTALL_REAL(machine, pocl3());
    machine.unset("LD_LIBRARY_PATH");
  }

  fs::path pack(const std::string& generator, const std::string& suffix,
                const fs::path& build = target().build) const {
    machine.tool({"cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B",
                  machine.root / generator});
    for (const auto& entry : fs::directory_iterator(machine.root / generator)) {
      if (entry.path().string().ends_with(suffix)) return entry.path();
    }
    return {};
  }

  fs::path unpack_tarball() const {
    fs::create_directory(machine.root / "prefix");
    machine.tool({"tar", "-xf", pack("TGZ", ".tar.gz"), "--strip-components=1", "-C",
                  machine.root / "prefix"});
    return machine.root / "prefix";
  }

  // Of a repository with the working tree as it is now, committed or not.
  std::string git_url() const {
    machine.tool({"sh", "-ec",
                  "git init -qb main repository; git -C \"$0\" -c safe.directory='*' ls-files -zco "
                  "--exclude-standard | "
                  "tar -C \"$0\" --null --ignore-failed-read -T - -cf - | tar -C repository -xf -; "
                  "cd repository; git add -A; "
                  "git -c user.name=test -c user.email=test@example.org commit -qm copy",
                  target().source});
    return "file://" + (machine.root / "repository").string();
  }

  void build(const fs::path& source, const std::string& option) const {
    // An optimised Cleat would take too long to compile.
    machine.tool({"cmake", "-S", source, "-B", machine.root / "build", "-G", "Ninja",
                  "-DCMAKE_BUILD_TYPE=None", option});
    machine.tool({"cmake", "--build", machine.root / "build"});
  }

  // The example must use its own copy of Cleat, as built and as installed, wherever it is moved.
  void expect_bundled(const Matcher<const Strings&>& prints = squares_by_cleat) const {
    machine.tool(
        {"cmake", "--install", machine.root / "build", "--prefix", machine.root / "installed"});
    fs::remove_all(machine.root / "prefix");
    fs::rename(machine.root / "build", machine.root / "moved build");
    fs::remove_all(machine.root / "moved build/_deps");
    fs::rename(machine.root / "installed", machine.root / "moved");
    EXPECT_THAT(machine.execute({machine.root / "moved build/fallback"}).lines(), prints);
    EXPECT_THAT(machine.execute({machine.root / "moved/bin/fallback"}).lines(), prints);
    EXPECT_FALSE(fs::exists(machine.root / "moved/lib"));
  }

  const fs::path example = target().source / "examples";
  Machine machine;
};

}  // namespace harness
