#include "os/machine.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/archive.h"
#include "build_config.h"
#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/path.h"

namespace cleat::os {
namespace {

void add_nodes(Strings& nodes, const char* folder, std::string_view pattern) {
  for (const auto& name : list_folder(folder).names) {
    const auto path = path_in(folder, name);
    if (glob_matches(pattern, name) && stamp_of(path).kind != FileKind::folder) {
      nodes.push_back(path);
    }
  }
}

Strings compute_device_nodes() {
  Strings nodes;
  for (const char* path : {"/dev/kfd", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"}) {
    if (stamp_of(path).exists()) nodes.emplace_back(path);
  }
  add_nodes(nodes, "/dev/dri", "renderD*");
  add_nodes(nodes, "/dev/accel", "accel*");
  // Listing /dev would be a tenth of a warm start.
  if (stamp_of("/dev/nvidiactl").exists()) add_nodes(nodes, "/dev", "nvidia*");
  return nodes;
}

// Opening a node would wake the GPU, so this only asks.
bool may_open(const std::string& node) {
  return faccessat(AT_FDCWD, node.c_str(), R_OK | W_OK, AT_EACCESS) == 0;
}

// From the file, since getgrgid() would load name-service libraries into the application.
std::string group_that_may_open(const std::string& node) {
  struct stat status {};
  if (stat(node.c_str(), &status) != 0 || (status.st_mode & S_IWGRP) == 0) return {};
  if (status.st_gid == 0) return {};
  std::string number = decimal(status.st_gid);
  for (const auto& line : split_list(read_kernel_file("/etc/group"), '\n')) {
    const Strings columns = split(line, ':');
    if (columns.size() > 2 && columns[2] == number) return columns[0];
  }
  return number;
}

}  // namespace

Strings system_vendor_folders() { return split_list(build::system_vendor_folders, ';'); }

Sources system_drivers() { return {system_vendor_folders(), {}, {}}; }

Sources system_layers() { return {split_list(build::system_layer_folders, ';'), {}, {}}; }

std::vector<DeviceNode> forbidden_device_nodes() {
  std::vector<DeviceNode> nodes;
  for (const auto& node : compute_device_nodes()) {
    if (!may_open(node)) nodes.push_back({node, group_that_may_open(node)});
  }
  return nodes;
}

std::string machine_state() {
  Writer state;
  state(read_kernel_file("/proc/sys/kernel/random/boot_id"));
  for (const auto& node : compute_device_nodes()) state(node, may_open(node));
  return state.take();
}

std::string process_limits() {
  constexpr int get_mdwe = 66;
  Writer state;
  state(read_kernel_file("/proc/self/limits"), read_kernel_file("/proc/self/cgroup"),
        read_kernel_file("/proc/self/attr/current"), read_kernel_file("/proc/self/mountinfo"),
        prctl(get_mdwe, 0, 0, 0, 0));
  for (const auto& line : split_list(read_kernel_file("/proc/self/status"), '\n')) {
    for (const char* name : {"Uid", "Gid", "Groups", "SigIgn", "CapEff", "NoNewPrivs", "Seccomp"}) {
      if (line.starts_with(name)) state(line);
    }
  }
  return state.take();
}

}  // namespace cleat::os
