// Running a program and keeping what it printed.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace harness {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

std::string read_file(const fs::path& path);
void write_file(const fs::path& path, const std::string& bytes);
Strings lines_of(const std::string& text);
// Polls for up to 30 seconds.
bool eventually(const std::function<bool()>& condition);

struct Finished {
  // What follows the prefix on each line of the output that starts with it.
  Strings after(const std::string& prefix) const;
  Strings lines() const { return lines_of(out); }

  int status = -1;  // the exit status, or 128 plus the signal
  std::string out;
  std::string log;
};

// Starts in its own process group, with exactly these variables.
class Process {
 public:
  Process(const Strings& command, const Variables& variables, const fs::path& folder);
  int pid() const { return static_cast<int>(pid_); }
  // Fails the test and kills the process if it takes longer.
  Finished wait(std::chrono::minutes limit = std::chrono::minutes(2));

 private:
  intptr_t pid_ = 0;  // a handle on Windows
  fs::path out_;
  fs::path log_;
};

}  // namespace harness
