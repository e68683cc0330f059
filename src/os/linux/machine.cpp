#include "os/machine.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/archive.h"
#include "base/escape.h"
#include "build_config.h"
#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/linux/libc.h"
#include "os/modules.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat::os {
namespace {

Strings compute_device_nodes() {
  Strings nodes;
  for (const char* pattern : {"/dev/kfd", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0",
                              "/dev/dri/renderD*", "/dev/accel/accel*"}) {
    append(nodes, paths_matching(pattern));
  }
  // Listing /dev takes a tenth of a warm start, so it is done only beside NVIDIA's driver.
  if (stamp_of("/dev/nvidiactl").exists()) append(nodes, paths_matching("/dev/nvidia*"));
  std::erase_if(nodes,
                [](const std::string& node) { return stamp_of(node).kind == FileKind::folder; });
  return nodes;
}

// Opening a node would wake the GPU, so this only asks.
bool may_open(const std::string& node) {
  return faccessat(AT_FDCWD, node.c_str(), R_OK | W_OK, AT_EACCESS) == 0;
}

// From the file, since getgrgid() would load name-service libraries into the application.
std::string name_in(const char* file, const std::string& number) {
  for (const auto& line : split_list(read_kernel_file(file), '\n')) {
    const Strings columns = split(line, ':');
    if (columns.size() > 2 && columns[2] == number) return columns[0];
  }
  return {};
}

std::string group_that_may_open(const std::string& node) {
  struct stat status {};
  if (stat(node.c_str(), &status) != 0 || (status.st_mode & S_IWGRP) == 0) return {};
  if (status.st_gid == 0) return {};
  const std::string name = name_in("/etc/group", decimal(status.st_gid));
  return name.empty() ? decimal(status.st_gid) : name;
}

}  // namespace

Strings system_vendor_folders() { return split_list(build::system_vendor_folders, ';'); }

Sources system_drivers() {
  Strings folders = system_vendor_folders();
  // Those of openSUSE and Solus, of NixOS, and of Flatpak's runtime.
  Strings others = {
      "/usr/share/OpenCL/vendors",
      concat({"/run/opengl-driver", sizeof(void*) == 4 ? "-32" : "", "/etc/OpenCL/vendors"})};
  for (const auto& folder : system_library_folders()) {
    if (folder.starts_with("/usr")) others.push_back(path_in(folder, "GL/OpenCL/vendors"));
  }
  for (const auto& folder : others) {
    if (stamp_of(folder).exists()) add_once(folders, folder);
  }
  return {folders, {}, {}};
}

Sources system_layers() { return {split_list(build::system_layer_folders, ';'), {}, {}}; }

std::optional<std::vector<DeviceNode>> forbidden_device_nodes(Confinement confinement) {
  if (allows_only_plain_calls(confinement)) return std::nullopt;
  std::vector<DeviceNode> nodes;
  for (const auto& node : compute_device_nodes()) {
    if (!may_open(node)) nodes.push_back({node, group_that_may_open(node)});
  }
  return nodes;
}

std::string account_for_shell() {
  const std::string number = decimal(geteuid());
  const std::string name = name_in("/etc/passwd", number);
  return name.empty() ? concat({"\"$(id -nu ", number, ")\""}) : shell_word(name);
}

std::vector<Gpu> pci_gpus(Confinement confinement) {
  std::vector<Gpu> gpus;
  constexpr const char* bus = "/sys/bus/pci/devices";
  for (const auto& address : list_folder(bus).names) {
    const auto digits = [&](std::string_view file) {
      return replace_all(trim(read_kernel_file(concat({bus, "/", address, "/", file}))), "0x", "");
    };
    // Display controllers, and AMD's GPUs for computing alone.
    const std::string kind = digits("class");
    if (!kind.starts_with("03") && !(kind.starts_with("1200") && digits("vendor") == "1002")) {
      continue;
    }
    Gpu gpu{address, digits("vendor"), digits("device"), {}, !allows_only_plain_calls(confinement)};
    if (gpu.is_module_known) {
      gpu.module = file_name(read_link(concat({bus, "/", address, "/driver"}).c_str()));
    }
    if (!gpu.vendor.empty()) gpus.push_back(std::move(gpu));
  }
  return gpus;
}

std::vector<Gpu> other_render_devices() {
  std::vector<Gpu> devices;
  for (const auto& node : paths_matching("/sys/class/drm/renderD*")) {
    if (stamp_of(node + "/device/vendor").exists()) continue;
    for (const auto& line : split_list(read_kernel_file(node + "/device/uevent"), '\n')) {
      if (!line.starts_with("DRIVER=")) continue;
      devices.push_back({path_in("/dev/dri", file_name(node)), {}, {}, split(line, '=')[1]});
    }
  }
  return devices;
}

std::string module_version(std::string_view module) {
  return std::string(trim(read_kernel_file(concat({"/sys/module/", module, "/version"}))));
}

std::string render_node_of(const Gpu& gpu) {
  for (const auto& name :
       list_folder(concat({"/sys/bus/pci/devices/", gpu.address, "/drm"})).names) {
    if (name.starts_with("renderD")) return "/dev/dri/" + name;
  }
  return {};
}

// Docker, Podman, Apptainer, Kubernetes, and those that tell systemd.
bool is_in_container() {
  return std::ranges::any_of(split("/.dockerenv /run/.containerenv /.singularity.d "
                                   "/run/secrets/kubernetes.io /run/systemd/container",
                                   ' '),
                             [](const std::string& sign) { return stamp_of(sign).exists(); });
}

Strings files_in_driver_store(const Strings& /*names*/) { return {}; }

// glob() needs more stack than a small thread has.
Strings paths_matching(const std::string& pattern) {
  const size_t star = pattern.find_first_of("*?");
  if (star == std::string::npos) return stamp_of(pattern).exists() ? Strings{pattern} : Strings();
  const size_t start = pattern.rfind('/', star) + 1;
  const size_t end = std::min(pattern.find('/', star), pattern.size());
  Strings paths;
  for (const auto& name : list_folder(pattern.substr(0, start)).names) {
    if (!glob_matches(pattern.substr(start, end - start), name) ||
        name.find_first_of("*?") != std::string::npos) {
      continue;
    }
    append(paths, paths_matching(concat({pattern.substr(0, start), name, pattern.substr(end)})));
  }
  return paths;
}

bool may_write(const std::string& path) {
  std::string folder = absolute(path);
  while (folder.size() > 1 && !stamp_of(folder).exists()) folder = folder_of(folder);
  return stamp_of(folder).kind == FileKind::folder &&
         faccessat(AT_FDCWD, folder.c_str(), W_OK | X_OK, AT_EACCESS) == 0;
}

SystemInfo describe_system() {
  utsname kernel{};
  uname(&kernel);
  SystemInfo info{kernel.sysname,
                  concat({kernel.sysname, " ", kernel.release, " ", kernel.machine}),
                  libc::name_and_version(), kernel.nodename};
  const Strings lines = split(read_kernel_file("/etc/os-release"), '\n');
  const auto value_of = [&](std::string_view start) {
    const auto line =
        std::ranges::find_if(lines, [&](const auto& one) { return one.starts_with(start); });
    std::string value = line != lines.end() ? line->substr(start.size()) : "";
    if (value.size() >= 2 && value.starts_with('\'')) value = value.substr(1, value.size() - 2);
    return replace_all(value, "\"", "");
  };
  if (std::string name = value_of("PRETTY_NAME="); !name.empty()) info.name = std::move(name);
  info.distributions =
      split_list(concat({value_of("ID="), "-", value_of("VERSION_ID="), " ", value_of("ID="), " ",
                         value_of("UBUNTU_CODENAME="), " ", value_of("DEBIAN_CODENAME="), " ",
                         value_of("VERSION_CODENAME="), " ", value_of("ID_LIKE=")}),
                 ' ');
  return info;
}

std::string boot_id() { return read_kernel_file("/proc/sys/kernel/random/boot_id"); }

std::string reachable_devices() {
  Writer state;
  for (const auto& node : compute_device_nodes()) state(node, may_open(node));
  return state.take();
}

std::string hardware_state() {
  utsname kernel{};
  uname(&kernel);
  Writer state;
  state(std::string(kernel.release), std::string(kernel.version), reachable_devices());
  for (const auto& gpu : pci_gpus(Confinement::none)) {
    state(gpu.address, gpu.vendor, gpu.model, gpu.module);
    for (const char* file : {"/version", "/srcversion"}) {
      state(read_kernel_file(concat({"/sys/module/", gpu.module, file})));
    }
  }
  return state.take();
}

// Nodes that boot from one image may have one ID, and unrelated machines one name.
std::string machine_name() {
  utsname kernel{};
  uname(&kernel);
  return read_kernel_file("/etc/machine-id") + kernel.nodename;
}

}  // namespace cleat::os
