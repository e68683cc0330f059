// Keeps a child from filling its drivers' kernel caches.
//
// The test kernel is new each time, or a cached one could hide a broken compiler. A node that is
// checked every five minutes would so collect gigabytes. vendors/drivers.def says how to prevent
// that for each driver: by switching its cache off, or by a folder that is removed afterwards.
//
// Only a check switches a cache off. NVIDIA's compiler then takes over a second longer, which a
// program with a time limit cannot spare, and a program's test is seldom repeated.
#pragma once

#include "loader/driver/load_request.h"
#include "loader/settings/environment.h"

namespace cleat {

// Lives for as long as one child.
class KernelCaches {
 public:
  // Sets the variables in the child's environment.
  KernelCaches(const std::vector<LoadRequest>& drivers, bool may_switch_off,
               Environment& environment);
  ~KernelCaches();
  KernelCaches(const KernelCaches&) = delete;
  KernelCaches& operator=(const KernelCaches&) = delete;

 private:
  Strings scratch_folders_;
};

}  // namespace cleat
