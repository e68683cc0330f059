// A machine whose programs see its own folders as the vendors folder, /dev, /opt, /run and the
// GPUs' part of /sys. The mounts are in a namespace of their own, so the real ones are never
// touched.
#pragma once

#include <unistd.h>

#include "harness/machine.h"

namespace harness {

struct MadeUpSystem : Test {
  void SetUp() override;

  // The fake driver under a real one's file name. `path` is below the machine's root.
  Fake imitate(const fs::path& path, const Options& options = {}) const;
  Fake install_imitation(const std::string& file, const Options& options = {}) const;
  void add_gpu(const std::string& address, const std::string& vendor, const std::string& module,
               const std::string& model = "2330") const;
  // With its render node.
  void add_gpu_off_the_bus(const std::string& module) const;
  void add_node(const std::string& name) const { write_file(machine.root / "dev" / name, ""); }

  // The drivers that this machine really has.
  void hide_real_drivers();

  Story run(const Strings& commands) const;
  Story cleat(const Strings& arguments = {}) const;
  Story start(const std::string& program, const Strings& arguments) const;

  Machine machine;
  std::string more_mounts = "true";  // a shell command
  Strings wrapper;                   // starts the program, if it is not empty
};

}  // namespace harness
