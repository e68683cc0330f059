#include "os/confinement.h"

#include <algorithm>

#include "os/files.h"
#include "os/linux/descriptor.h"

namespace cleat::os {
namespace {

// Before Linux 5.9 there is no count, only the mode.
uint64_t filter_count(std::string_view status) {
  return std::max<uint64_t>(status_number(status, "Seccomp_filters"),
                            status_number(status, "Seccomp") != 0 ? 1 : 0);
}

// A filter that kills cannot be told from one that refuses. But a container's filter refuses, and
// its process 1 has it too. Any further one is a service's or the program's own, and may kill.
Confinement confinement_by_filters(std::string_view status) {
  const uint64_t filters = filter_count(status);
  if (filters == 0) return Confinement::none;
  uint64_t of_container = 1;
  if (status_number(status, "Tgid") != 1) {
    const std::string first_process = read_kernel_file("/proc/1/status");
    if (first_process.empty()) return Confinement::unknown;  // as under hidepid
    of_container = filter_count(first_process);
  }
  return filters > of_container ? Confinement::own_filter : Confinement::none;
}

bool has_new_pid_namespace(const std::string& thread) {
  const FileStamp for_children = stamp_of(thread + "/ns/pid_for_children");
  // The link leads nowhere until that namespace has a process.
  if (for_children.kind == FileKind::missing) {
    return contains(list_folder(thread + "/ns").names, "pid_for_children");
  }
  return for_children.exists() && !for_children.is_same_file(stamp_of(thread + "/ns/pid"));
}

}  // namespace

Confinement inspect_confinement() {
  // Filters and namespaces belong to threads. Linux has the first from 3.17 on.
  for (const std::string thread : {"/proc/thread-self", "/proc/self"}) {
    const std::string status = read_kernel_file(thread + "/status");
    if (status.empty()) continue;
    const Confinement by_filters = confinement_by_filters(status);
    if (by_filters != Confinement::none) return by_filters;
    return has_new_pid_namespace(thread) ? Confinement::pid_namespace : Confinement::none;
  }
  return Confinement::unknown;
}

}  // namespace cleat::os
