#include "harness/process.h"

#include <gtest/gtest.h>

#include <chrono>
#include <fstream>
#include <sstream>
#include <thread>

#include "harness/system.h"

namespace harness {
namespace {

bool within(std::chrono::seconds limit, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const fs::path& path, const std::string& bytes) {
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

Strings lines_of(const std::string& text) {
  Strings lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(line);
  }
  return lines;
}

bool eventually(const std::function<bool()>& condition) {
  return within(std::chrono::seconds(30), condition);
}

Strings Finished::after(const std::string& prefix) const {
  Strings found;
  for (const auto& line : lines()) {
    if (line.starts_with(prefix)) found.push_back(line.substr(prefix.size()));
  }
  return found;
}

Process::Process(const Strings& command, const Variables& variables, const fs::path& folder) {
  static int count = 0;
  fs::create_directories(folder / "output");
  out_ = folder / "output" / (std::to_string(++count) + ".out");
  log_ = fs::path(out_).replace_extension(".log");
  Strings entries;
  for (const auto& [name, value] : variables) entries.push_back(name + "=" += value);
  pid_ = start_process(command, entries, folder, out_, log_);
  EXPECT_NE(pid_, 0) << "cannot start " << command[0];
}

Finished Process::wait(std::chrono::minutes limit) {
  if (pid_ == 0) return {};
  std::optional<int> status;
  const auto has_ended = [&] { return (status = status_of(pid_)).has_value(); };
  if (!within(limit, has_ended)) {
    ADD_FAILURE() << "the process did not end";
    kill_process(pid_);
    eventually(has_ended);
  }
  return {status.value_or(-1), read_file(out_), read_file(log_)};
}

}  // namespace harness
