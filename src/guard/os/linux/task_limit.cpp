// A driver that cannot start its threads may abort, and a child has two tasks more than its
// program.
#include <sys/resource.h>

#include "guard/os/child.h"
#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/path.h"

namespace cleat::os {
namespace {

std::optional<uint64_t> number_in_file(const std::string& path) {
  return parse_number(trim(read_kernel_file(path)));
}

bool user_lacks_room_for(uint64_t tasks) {
  rlimit limit{};
  if (getuid() == 0 || getrlimit(RLIMIT_NPROC, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return false;
  }
  // The whole machine's count, as in "0.1 0.2 0.3 1/234 5678", mostly saves counting the user's.
  const Strings load = split(replace_all(read_kernel_file("/proc/loadavg"), "/", " "), ' ');
  const uint64_t all = load.size() > 4 ? parse_number(load[4]).value_or(0) : 0;
  if (all != 0 && all + tasks <= limit.rlim_cur) return false;
  for (const auto& name : list_folder("/proc").names) {
    if (!parse_number(name)) continue;
    const std::string status = read_kernel_file(concat({"/proc/", name, "/status"}));
    if (status_number(status, "Uid") == getuid()) tasks += status_number(status, "Threads");
  }
  return tasks > limit.rlim_cur;
}

bool control_group_lacks_room_for(uint64_t tasks) {
  for (const auto& line : split_list(read_kernel_file("/proc/self/cgroup"), '\n')) {
    const Strings parts = split(line, ':');
    if (parts.size() != 3 || (!parts[1].empty() && parts[1] != "pids")) continue;
    const std::string root = path_in("/sys/fs/cgroup", parts[1]);
    for (std::string group = parts[2]; is_absolute(group);
         group = group == "/" ? "" : folder_of(group)) {
      const auto most = number_in_file(concat({root, group, "/pids.max"}));
      if (most &&
          number_in_file(concat({root, group, "/pids.current"})).value_or(0) + tasks > *most) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool is_near_task_limit() {
  // A CPU driver starts a thread for each processor, and a few more.
  const auto tasks = static_cast<uint64_t>(32 + 2 * sysconf(_SC_NPROCESSORS_ONLN));
  return user_lacks_room_for(tasks) || control_group_lacks_room_for(tasks);
}

}  // namespace cleat::os
