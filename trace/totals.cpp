#include "trace/totals.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "os/modules.h"
#include "os/path.h"
#include "os/process.h"
#include "trace/names.h"
#include "trace/ticks.h"

namespace cleat::trace {
namespace {

constexpr size_t most_variants = 20;
// Threads count apart from each other, or they would spend their time on one cache line.
constexpr size_t counter_sets = 32;

struct Counter {
  std::atomic<uint64_t> calls{0};
  std::atomic<uint64_t> ticks{0};
};

struct Failures {
  uint64_t count = 0;
  std::set<std::string> variants;
};

struct DeviceUse {
  uint64_t contexts = 0;
  uint64_t queues = 0;
};

using FailureMap = std::map<std::pair<size_t, cl_int>, Failures>;

// Never freed: other threads may still be calling at exit.
struct Totals {
  std::array<std::array<Counter, slot::count>, counter_sets> counters{};
  int64_t first_tick = ticks_now();
  int64_t first_nanosecond = nanoseconds_now();
  std::mutex mutex;  // for the two maps
  FailureMap failures;
  std::map<std::string, DeviceUse> devices;
  const Totals* before_fork = nullptr;  // so that a leak check finds nothing
};

constinit std::atomic<Totals*> totals{nullptr};
constinit std::atomic<size_t> threads_seen{0};
constinit thread_local size_t thread_number = 0;

std::string counted(uint64_t count, std::string_view noun) {
  return concat({std::to_string(count), " ", noun, count == 1 ? "" : "s"});
}

std::string table_row(std::string name, const Strings& cells) {
  name.resize(std::max<size_t>(name.size(), 42), ' ');
  for (const auto& cell : cells) {
    name += std::string(cell.size() < 11 ? 11 - cell.size() : 1, ' ') + cell;
  }
  return "  " + name;
}

std::string milliseconds(uint64_t nanoseconds) {
  return concat({std::to_string(nanoseconds / 1'000'000), ".",
                 std::to_string(1000 + nanoseconds / 1000 % 1000).substr(1)});
}

// The slowest first.
Strings take_function_rows(Totals& now, const FailureMap& failures) {
  const double tick = static_cast<double>(nanoseconds_now() - now.first_nanosecond) /
                      static_cast<double>(std::max<int64_t>(ticks_now() - now.first_tick, 1));
  std::multimap<uint64_t, std::string, std::greater<>> rows;
  for (size_t index = 0; index < slot::count; ++index) {
    uint64_t calls = 0;
    uint64_t ticks = 0;
    uint64_t failed = 0;
    for (auto& set : now.counters) {
      calls += set[index].calls.exchange(0);
      ticks += set[index].ticks.exchange(0);
    }
    for (const auto& [kind, failure] : failures) failed += kind.first == index ? failure.count : 0;
    if (calls == 0) continue;
    const auto nanoseconds = static_cast<uint64_t>(static_cast<double>(ticks) * tick);
    rows.emplace(nanoseconds,
                 table_row(name_of[index], {std::to_string(calls), std::to_string(failed),
                                            milliseconds(nanoseconds)}));
  }
  Strings lines;
  for (const auto& row : rows) lines.push_back(row.second);
  return lines;
}

}  // namespace

void start_totals() {
  auto* fresh = new Totals;
  fresh->before_fork = totals;
  totals = fresh;
}

void count_call(size_t slot, int64_t ticks) {
  size_t number = thread_number;
  if (number == 0) {
    number = ++threads_seen;
    thread_number = number;
  }
  Counter& counter = totals.load(std::memory_order_acquire)->counters[number % counter_sets][slot];
  counter.calls.fetch_add(1, std::memory_order_relaxed);
  // A thread may have moved to a processor whose clock is behind.
  if (ticks > 0) counter.ticks.fetch_add(static_cast<uint64_t>(ticks), std::memory_order_relaxed);
}

Novelty count_failure(size_t slot, cl_int error, const std::string& particulars) {
  Totals& now = *totals;
  const std::lock_guard lock(now.mutex);
  Failures& failures = now.failures[{slot, error}];
  ++failures.count;
  if (failures.variants.size() > most_variants ||
      !failures.variants.insert(digest(particulars)).second) {
    return Novelty::repeat;
  }
  return failures.variants.size() > most_variants ? Novelty::first_too_many : Novelty::fresh;
}

void count_context(const std::string& device) {
  Totals& now = *totals;
  const std::lock_guard lock(now.mutex);
  ++now.devices[device].contexts;
}

void count_queue(const std::string& device) {
  Totals& now = *totals;
  const std::lock_guard lock(now.mutex);
  ++now.devices[device].queues;
}

Strings take_summary() {
  Totals& now = *totals;
  // Windows ends the other threads first, and one of them may have held the lock.
  std::unique_lock lock(now.mutex, std::defer_lock);
  for (int attempt = 0; !lock.try_lock(); ++attempt) {
    if (attempt == 500) return {"no summary, since a thread was stopped inside the trace"};
    os::sleep_ms(1);
  }
  const auto failures = std::exchange(now.failures, {});
  const auto devices = std::exchange(now.devices, {});
  lock.unlock();

  const Strings rows = take_function_rows(now, failures);
  if (rows.empty()) return {};
  Strings lines = {concat({"summary of ", file_name(os::program_file(os::Confinement::none))})};
  for (const auto& [name, use] : devices) {
    lines.push_back(concat({"  device ", name, ": ", counted(use.contexts, "context"), ", ",
                            counted(use.queues, "queue")}));
  }
  if (devices.empty()) lines.emplace_back("  no device was used");
  lines.push_back(table_row("function", {"calls", "failures", "ms"}));
  append(lines, rows);
  for (const auto& [kind, failure] : failures) {
    lines.push_back(concat({"  ", name_of[kind.first], " failed ", counted(failure.count, "time"),
                            kind.second != CL_SUCCESS ? " with " + error_name(kind.second) : ""}));
  }
  return lines;
}

}  // namespace cleat::trace
