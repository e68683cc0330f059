// A marker names the driver that a process is loading. One that its process has left behind makes
// that driver a suspect for the executable's next start.
#pragma once

#include "rehearsal/cache.h"

namespace cleat {

// The markers of one executable share a file in the cache, which has a slot for each process.
class Markers {
 public:
  Markers() = default;  // does nothing
  Markers(const Cache& cache, const std::string& program);

  bool was_left_for(const std::string& library) const;
  void forget(const std::string& library) const;

  // Keeps this process's marker, and removes it at the end.
  class Scope {
   public:
    explicit Scope(const Markers& markers) : markers_(markers) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    void mark(const std::string& library);

   private:
    const Markers& markers_;
    bool marked_ = false;
  };

 private:
  void write(size_t slot, std::string_view text) const;

  std::string file_;
  size_t own_slot_ = 0;
  std::vector<std::pair<size_t, std::string>> left_;  // slots, and the digests in them
};

}  // namespace cleat
