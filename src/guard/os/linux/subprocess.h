// A process that the program cannot see in wait(), SIGCHLD or a debugger.
//
// Only a clone that never calls exec can go without an exit signal. So a supervisor, which is such
// a clone and shares the program's memory, starts the process and waits for it. Where the system
// refuses that, or the supervisor dies first, the process is an ordinary child.
#pragma once

#include <sys/types.h>

#include <functional>

#include "guard/os/child.h"

namespace cleat::os {

class Subprocess {
 public:
  // Starts the process, and returns its ID or minus an error number. It is given the ID of its
  // parent, runs with signals blocked, and may allocate nothing.
  using Launch = std::function<pid_t(pid_t parent)>;

  explicit Subprocess(const Launch& launch);
  ~Subprocess();  // kills it, and leaves alone what it has started
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;

  int error() const { return error_; }
  // Sets `ending` once it has gone, if that is known.
  Child::State look(ChildEnd& ending);
  void signal_group(int number) const;

 private:
  struct Supervision;

  bool start_supervised(const Launch& launch);
  pid_t awaited() const;

  Supervision* supervision_ = nullptr;  // at the top of the supervisor's stack
  pid_t pid_ = 0;
  int error_ = 0;
  bool is_gone_ = false;
  bool is_stopped_ = false;
};

}  // namespace cleat::os
