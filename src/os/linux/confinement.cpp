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

// A filter that kills cannot be told from one that refuses. But a parent with as many filters has
// started this process under them, and a container's runtime sets its own without NoNewPrivs.
bool has_own_filter(std::string_view status) {
  const uint64_t filters = filter_count(status);
  if (filters == 0) return false;
  const uint64_t parent = status_number(status, "PPid");
  if (parent == 0) return status_number(status, "NoNewPrivs") != 0 || filters > 1;
  return filter_count(read_kernel_file(concat({"/proc/", std::to_string(parent), "/status"}))) <
         filters;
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
    if (has_own_filter(status)) return Confinement::own_filter;
    return has_new_pid_namespace(thread) ? Confinement::pid_namespace : Confinement::none;
  }
  return Confinement::unknown;
}

}  // namespace cleat::os
