#include "harness/made_up_system.h"

#include "harness/real_drivers.h"

namespace harness {

void MadeUpSystem::SetUp() {
  SKIP_UNLESS(geteuid() == 0, "only root can give a process a /dev and a /sys of its own");
  machine.unset("OCL_ICD_VENDORS");
  for (const char* folder : {"dev/dri", "opt", "run", "bus/pci/devices", "class/drm", "module"}) {
    fs::create_directories(machine.root / folder);
  }
  add_node("null");
}

Fake MadeUpSystem::imitate(const fs::path& path, const Options& options) const {
  const std::string file = path.filename();
  Fake fake{file.substr(3, file.find('.') - 3),
            Machine::copy(target().library("fake_driver"), machine.root / path)};
  fake.configure(options);
  return fake;
}

Fake MadeUpSystem::install_imitation(const std::string& file, const Options& options) const {
  Fake fake = imitate(fs::path("drivers") / file / file, options);
  machine.register_library(fake.name, fake.library);
  return fake;
}

void MadeUpSystem::add_gpu(const std::string& address, const std::string& vendor,
                           const std::string& module, const std::string& model) const {
  const fs::path folder = machine.root / "bus/pci/devices" / address;
  fs::remove_all(folder);
  write_file(folder / "class", "0x030200\n");
  write_file(folder / "vendor", "0x" + vendor + "\n");
  write_file(folder / "device", "0x" + model + "\n");
  if (!module.empty()) fs::create_symlink("../../drivers/" + module, folder / "driver");
}

void MadeUpSystem::add_gpu_off_the_bus(const std::string& module) const {
  write_file(machine.root / "class/drm/renderD128/device/uevent",
             "DRIVER=" + module + "\nOF_NAME=gpu\n");
  add_node("dri/renderD128");
}

void MadeUpSystem::hide_real_drivers() {
  // In an overlay, such a node stands for a file that was removed.
  fs::create_directory(machine.root / "removed");
  for (const char* name : {"intel-opencl", "libze_intel_gpu.so.1", "libRusticlOpenCL.so.1",
                           "libMesaOpenCL.so.1", "libpocl.so.2"}) {
    machine.tool({"mknod", fs::path("removed") / name, "c", "0", "0"});
  }
  const std::string folder = system_library("").parent_path();
  more_mounts += "; mount --no-mtab -t overlay -o lowerdir=removed:" + folder + " none " + folder;
}

Story MadeUpSystem::run(const Strings& commands) const {
  return expect_cleat_answered(start("client", commands));
}

Story MadeUpSystem::cleat(const Strings& arguments) const { return start("cleat", arguments); }

Story MadeUpSystem::start(const std::string& program, const Strings& arguments) const {
  const fs::path file = machine.app / program;
  if (!fs::exists(file)) Machine::copy(target().program(program), file);
  Strings command = {
      "unshare", "--mount", "sh", "-ec",
      "m='mount --no-mtab --rbind'; $m /dev/null dev/null; $m dev /dev; $m opt /opt; $m run /run;"
      "$m bus /sys/bus; $m class /sys/class; $m module /sys/module;"
      "$m vendors /etc/OpenCL/vendors;" +
          more_mounts + "; exec \"$0\" \"$@\""};
  command.insert(command.end(), wrapper.begin(), wrapper.end());
  command.push_back(file);
  command.insert(command.end(), arguments.begin(), arguments.end());
  return machine.execute(command);
}

}  // namespace harness
