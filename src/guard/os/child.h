// The process in which drivers are tried: this same library, run as a program.
#pragma once

#include <memory>

#include "base/finding.h"

namespace cleat::os {

// Set in the child's environment, and so in that of whatever a driver starts there. Its value
// belongs to this layer.
inline constexpr std::string_view child_variable = "CLEAT_REHEARSAL_CHILD";

struct ChildEnd {
  enum class Kind : uint8_t {
    unknown,
    exit,
    crash,
    killed,  // from outside, or by a sandbox
    timeout,
    lost,  // Cleat's own trouble: no way was left to report
  };

  // Windows does not tell a process the status with which it is exiting.
  static constexpr int32_t unknown_status = INT32_MIN;

  Kind kind = Kind::unknown;
  int64_t code = 0;  // the exit status, the signal or exception, or the milliseconds allowed
};

// Whether a child and a driver's threads in it might use up the tasks that this process may have.
bool is_near_task_limit();

// Text that differs between two processes if the system may allow a child to only one of them.
std::string own_restrictions();

// Nothing if this library has what it needs to run as a child.
Finding why_library_cannot_run(const std::string& library);
// How long a child may take to say its first word, given the time-out for a driver's step.
int64_t greeting_limit_ms(int64_t timeout_ms);

struct ChildStart {
  std::string library;
  std::string request;
  Strings environment;
  Strings library_folders;
};

// A shell command that does what that child does, and that a debugger can run. Empty on Windows.
std::string command_for(const ChildStart& start);

// Such as "SIGSEGV".
std::string crash_name(int64_t code);

// The parent's side.
class Child {
 public:
  explicit Child(const ChildStart& start);
  ~Child();  // stops it, and leaves alone what it has started
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Empty if it started.
  const std::string& error() const { return error_; }
  // Of a child that never said a word: whether the system forbade it, and so would again.
  bool was_refused() const { return was_refused_; }

  enum class State : uint8_t { running, suspended, gone };
  // Waits up to `milliseconds` for news and appends it. After `gone` there is nothing left to read.
  State wait(int milliseconds, std::string& records, std::string& output);
  void resume();
  // Asks a hung child to write its last records, and ends what it has started. False if the system
  // has no way to ask.
  bool interrupt();
  // What the system said about its end, which the application may have collected instead.
  ChildEnd ending() const { return ending_; }

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  std::string error_;
  bool was_refused_ = false;
  ChildEnd ending_;
};

// The child's side.
namespace in_child {

// Whether this process was started to be a child, given that it has the variable.
bool is_helper_program();
// From now on it dies with its parent. On Windows the parent has seen to that, with a job.
void initialise(const std::string& variable);
void close_inherited_descriptors();
// The libraries loaded so far are the program's, and on Linux their destructors are not run.
void end_of_host();
// `on_death` runs if a driver crashes or exits, possibly in a signal handler.
void watch_for_death(void (*on_death)(ChildEnd));
// The libraries loaded so far get to tidy up even if the next one dies.
void begin_driver();
// The signals whose handlers have changed since the last call.
Strings replaced_signal_handlers();
// Given what main() received, where there is one.
std::string read_request(int count, char** arguments);
// These three allocate nothing.
// The path of the library whose code the processor has faulted in. Empty if that is not known.
std::string_view crash_site();
void send(std::string_view bytes);
void for_each_module(void (*visit)(std::string_view path));
// Ends as a program would, so that drivers remove what they made.
[[noreturn]] void finish();

}  // namespace in_child

}  // namespace cleat::os
