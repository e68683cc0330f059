// The helper process, which is this same library run as a program.
#pragma once

#include <memory>

#include "base/text.h"

namespace cleat::os {

// Set in the child's environment alone. Its value belongs to this layer.
inline constexpr std::string_view child_variable = "CLEAT_REHEARSAL_CHILD";

struct Ending {
  enum class Kind : uint8_t { unknown, exit, crash, timeout };
  Kind kind = Kind::unknown;
  int64_t code = 0;  // the exit status, the signal or exception, or the milliseconds allowed
};

// Such as "SIGSEGV".
std::string crash_name(int64_t code);

// The parent's side.
class Child {
 public:
  Child(const std::string& library, const std::string& request, const Strings& environment,
        const Strings& library_folders);
  ~Child();  // stops it
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Empty if it started.
  const std::string& error() const { return error_; }

  enum class State : uint8_t { running, suspended, gone };
  // Waits up to `milliseconds` for news and appends it. After `gone` there is nothing left to read.
  State wait(int milliseconds, std::string& records, std::string& output);
  void resume();
  // Asks a hung child to write its last records. False if the system has no way to.
  bool interrupt();
  // What the system said about its end, which the application may have collected instead.
  Ending ending() const { return ending_; }

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
  std::string error_;
  Ending ending_;
};

// The child's side.
namespace in_child {

// Detaches from what the parent left open, dies with the parent and leaves no core file.
// `on_death` runs if a driver crashes or exits, possibly in a signal handler.
void initialise(const std::string& marker, void (*on_death)(Ending));
// Given what main() received, where there is one.
std::string read_request(int count, char** arguments);
// These three allocate nothing.
void send(std::string_view bytes);
void for_each_module(void (*visit)(std::string_view path));
[[noreturn]] void leave();

}  // namespace in_child

}  // namespace cleat::os
