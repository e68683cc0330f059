// Runs each trial in a child process, and waits for it.
#include <algorithm>

#include "base/archive.h"
#include "messages/log.h"
#include "os/conventions.h"
#include "os/process.h"
#include "rehearsal/child/runner.h"

namespace cleat {
namespace {

using State = os::Child::State;

constexpr int tick_ms = 20;
constexpr int64_t least_start_up_ms = 10'000;  // for the child itself, before any driver
constexpr int64_t slow_ms = 1000;
constexpr int64_t suspension_ms = 5000;

// Counts only the time in which both processes could run.
class Watch {
 public:
  int64_t running_ms() const { return running_ / 1000; }
  void restart() { running_ = suspended_ = resumptions_ = 0; }

  void tick(os::Child& child, State state) {
    const int64_t now = os::monotonic_microseconds();
    // A longer gap means that this process was stopped or frozen.
    const int64_t elapsed = std::min(now - std::exchange(last_, now), int64_t{5} * tick_ms * 1000);
    // A child that keeps stopping itself is hung too.
    (state == State::suspended && resumptions_ < 2 ? suspended_ : running_) += elapsed;
    if (suspended_ >= suspension_ms * 1000) {
      child.resume();
      suspended_ = 0;
      ++resumptions_;
    }
  }

 private:
  int64_t last_ = os::monotonic_microseconds();
  int64_t running_ = 0;
  int64_t suspended_ = 0;
  int64_t resumptions_ = 0;
};

State listen(os::Child& child, RecordReader& reader) {
  std::string records;
  std::string output;
  const State state = child.wait(tick_ms, records, output);
  reader.add_records(records);
  reader.add_output(output);
  return state;
}

void hear_last_records(os::Child& child, RecordReader& reader) {
  if (!child.interrupt()) return;
  const int64_t deadline = os::monotonic_microseconds() + 100'000;
  while (listen(child, reader) != State::gone && os::monotonic_microseconds() < deadline) {
  }
}

Strings names_of(const std::vector<LoadRequest>& drivers) {
  Strings names;
  for (const auto& driver : drivers) names.push_back(driver.name);
  return names;
}

class ProcessRunner final : public ChildRunner {
 public:
  ProcessRunner(const Settings& settings, const Host& host, OnWait on_wait)
      : settings_(settings), host_(host), on_wait_(std::move(on_wait)) {}

  Trial run(const std::vector<LoadRequest>& drivers, const TrialOptions& options) override;
  void start_ahead(const LoadRequest& driver) override;

 private:
  std::unique_ptr<os::Child> start(const std::vector<LoadRequest>& drivers,
                                   const TrialOptions& options);
  Result<Trial> watch_to_end(os::Child& child, const std::vector<LoadRequest>& drivers) const;

  const Settings& settings_;
  const Host& host_;
  OnWait on_wait_;
  std::vector<std::pair<std::string, std::unique_ptr<os::Child>>> started_ahead_;  // by request
};

std::unique_ptr<os::Child> ProcessRunner::start(const std::vector<LoadRequest>& drivers,
                                                const TrialOptions& options) {
  if (!options.with_kernel) {
    for (auto& [request, child] : started_ahead_) {
      if (child != nullptr && request == encode(drivers)) return std::move(child);
    }
  }
  Environment environment = settings_.environment;
  // A driver built for a sanitized application would refuse to load into the plain child.
  if (host_.dlopen_wrapped) {
    environment.prepend("ASAN_OPTIONS", {"verify_asan_link_order=0"});
  }
  Request request{drivers, load_options(settings_, host_), options.with_kernel,
                  options.first_device};
  Strings& folders = request.options.library_path;
  folders.insert(folders.begin(), options.folders_first.begin(), options.folders_first.end());
  // Windows has no other way to be told. The dynamic linker is told apart from the environment.
  if (!os::conventions.library_path_comes_first) {
    environment.prepend(os::conventions.library_path_variable, folders);
  }
  log(LogLevel::debug, {}, cause::child_started{join(names_of(drivers), ", ")});
  return std::make_unique<os::Child>(host_.own_file, encode(request), environment.entries(),
                                     folders);
}

void ProcessRunner::start_ahead(const LoadRequest& driver) {
  std::erase_if(started_ahead_, [](const auto& ahead) { return ahead.second == nullptr; });
  const std::vector<LoadRequest> alone = {driver};
  auto child = start(alone, {});
  started_ahead_.emplace_back(encode(alone), std::move(child));
}

Result<Trial> ProcessRunner::watch_to_end(os::Child& child,
                                          const std::vector<LoadRequest>& drivers) const {
  if (!child.error().empty()) return cause::no_child{child.error()};

  const int64_t timeout_ms = settings_.timeout_ms;
  RecordReader reader(drivers.size());
  Watch watch;
  size_t phases_timed = 0;
  bool wait_announced = false;
  while (true) {
    const State state = listen(child, reader);
    if (state == State::gone || reader.over()) break;
    watch.tick(child, state);
    if (std::exchange(phases_timed, reader.phases()) != reader.phases()) {
      watch.restart();
      wait_announced = false;
    }
    if (phases_timed == 0) {
      if (watch.running_ms() >= std::max(timeout_ms, least_start_up_ms)) break;
      continue;
    }
    if (on_wait_ && watch.running_ms() >= slow_ms && !std::exchange(wait_announced, true)) {
      on_wait_(drivers[reader.current_driver()].name);
    }
    if (watch.running_ms() >= timeout_ms) {
      // Whatever else it does meanwhile, this is the phase that took too long.
      reader.freeze();
      hear_last_records(child, reader);
      return reader.conclude({os::Ending::Kind::timeout, timeout_ms});
    }
  }
  if (reader.phases() == 0) return cause::no_child{reader.last_words()};
  return reader.conclude(child.ending());
}

Trial ProcessRunner::run(const std::vector<LoadRequest>& drivers, const TrialOptions& options) {
  // Something else may have killed a child, so nothing counts until it has happened twice.
  bool failed_to_start = false;
  std::vector<bool> died(drivers.size());
  while (!unavailable) {
    auto trial = watch_to_end(*start(drivers, options), drivers);
    if (!trial) {
      if (!std::exchange(failed_to_start, true)) continue;
      // The folders themselves may be what breaks the child, say with a C library of their own.
      if (options.folders_first.empty()) unavailable = trial.failure();
      break;
    }
    append(libraries_seen[{}], trial->base_libraries);
    for (size_t index = 0; index < drivers.size(); ++index) {
      append(libraries_seen[drivers[index].library], trial->outcomes[index].libraries);
    }
    if (!trial->death || trial->death->hang || died[trial->death->driver]) return std::move(*trial);
    died[trial->death->driver] = true;
  }
  return {std::vector<Outcome>(drivers.size()), std::nullopt, {}};
}

}  // namespace

std::unique_ptr<ChildRunner> make_process_runner(const Settings& settings, const Host& host,
                                                 OnWait on_wait) {
  return std::make_unique<ProcessRunner>(settings, host, std::move(on_wait));
}

}  // namespace cleat
