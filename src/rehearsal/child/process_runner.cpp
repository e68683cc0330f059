// Runs each trial in a child or a copy, and waits for it.
#include <algorithm>

#include "base/archive.h"
#include "base/unwinding.h"
#include "messages/log.h"
#include "os/conventions.h"
#include "os/process.h"
#include "rehearsal/child/runner.h"

namespace cleat {
namespace {

using State = os::Child::State;

constexpr int tick_ms = 20;
constexpr int64_t least_start_up_ms = 10'000;  // for the child itself, before any driver
constexpr int64_t copy_start_up_ms = 100;
constexpr int64_t identifying_ms = 2000;
constexpr int64_t tidying_ms = 1000;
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

// Meanwhile the drivers remove their lock files, which the application would trip over.
void await_end(os::Child& child, RecordReader& reader) {
  const int64_t deadline = os::monotonic_microseconds() + tidying_ms * 1000;
  while (listen(child, reader) != State::gone && os::monotonic_microseconds() < deadline) {
  }
}

class ProcessRunner final : public ChildRunner {
 public:
  ProcessRunner(const Settings& settings, const Host& host, OnWait on_wait)
      : settings_(settings), host_(host), on_wait_(std::move(on_wait)) {}

  Trial run(const std::vector<LoadRequest>& drivers, const TrialOptions& options) override {
    const bool with_kernel = options.kernels != Kernels::none;
    Request request{drivers,
                    load_options(settings_, host_),
                    options.kernels,
                    options.first_device,
                    with_kernel || options.in_copy,
                    !with_kernel && !options.in_copy};
    Strings& folders = request.options.library_path;
    folders.insert(folders.begin(), options.folders_first.begin(), options.folders_first.end());
    Strings names;
    for (auto& driver : request.drivers) {
      names.push_back(driver.name);
      // A driver that is done with before the next one loads has nothing to bind to too late.
      if (!request.loads_all_first && driver.binding == os::Binding::at_once) {
        driver.binding = os::Binding::lazy;
      }
    }
    Result<Trial> trial = options.in_copy ? run_in_copy(request, options, join(names, ", "))
                                          : run_in_child(request, options, join(names, ", "));
    if (!trial) return {std::vector<Outcome>(drivers.size()), std::nullopt, {}};
    auto& seen = with_kernel ? libraries_seen.with_kernel : libraries_seen.while_loading;
    if (options.folders_first.empty()) append(seen[{}], trial->base_libraries);
    for (size_t index = 0; index < drivers.size(); ++index) {
      append(seen[drivers[index].library], trial->outcomes[index].libraries);
    }
    return std::move(*trial);
  }

 private:
  Result<Trial> run_in_child(const Request& request, const TrialOptions& options,
                             const std::string& names) {
    Environment environment = settings_.environment;
    // Windows has no other way to be told. The dynamic linker is told apart from the environment.
    if (!os::conventions.library_path_comes_first) {
      environment.prepend(os::conventions.library_path_variable, request.options.library_path);
    }
    // A driver built for a sanitized application would refuse to load into the plain child.
    if (host_.dlopen_wrapped) environment.prepend("ASAN_OPTIONS", {"verify_asan_link_order=0"});
    // Something else may have killed the first.
    for (int attempt = 1; !unavailable; ++attempt) {
      log(LogLevel::debug, {}, cause::child_started{names});
      auto child = std::make_unique<os::Child>(host_.own_file, encode(request),
                                               environment.entries(), request.options.library_path);
      auto trial =
          watch_to_end(child, request, options, std::max(settings_.timeout_ms, least_start_up_ms));
      if (trial || attempt == 2) {
        // The folders themselves may be what breaks the child, say with a C library of their own.
        if (options.folders_first.empty()) unavailable = trial.failure();
        return trial;
      }
    }
    return unavailable;
  }

  // A copy that has inherited a held lock never answers. Later ones get longer, for a busy machine.
  Result<Trial> run_in_copy(const Request& request, const TrialOptions& options,
                            const std::string& names) {
    constexpr int most_attempts = 24;
    for (int attempt = 1;; ++attempt) {
      log(LogLevel::debug, {}, cause::copy_started{names});
      auto copy = std::make_unique<os::Child>([&] { serve(request); });
      const bool forked = copy->error().empty();
      auto trial = watch_to_end(copy, request, options, copy_start_up_ms * (1 + attempt / 8));
      if (trial || !forked || attempt == most_attempts) return trial;
    }
  }

  Result<Trial> watch_to_end(std::unique_ptr<os::Child>& child, const Request& request,
                             const TrialOptions& options, int64_t start_up_ms) {
    Result<Trial> trial = Trial();
    run_then(
        [&] {
          if (meanwhile) std::exchange(meanwhile, nullptr)();
          trial = watch(*child, request, options, start_up_ms);
        },
        [&] { child.reset(); });
    return trial;
  }

  Result<Trial> watch(os::Child& child, const Request& request, const TrialOptions& options,
                      int64_t start_up_ms) const {
    if (!child.error().empty()) return cause::no_child{child.error()};
    const auto reader = std::make_unique<RecordReader>(request.drivers.size());
    Watch watch;
    size_t phases_timed = 0;
    bool wait_announced = false;
    State state = State::running;
    while ((state = listen(child, *reader)) != State::gone && !reader->over() &&
           !reader->is_dying()) {
      watch.tick(child, state);
      if (std::exchange(phases_timed, reader->phases()) != reader->phases()) {
        watch.restart();
        wait_announced = false;
      }
      if (phases_timed == 0) {
        if (watch.running_ms() >= start_up_ms) break;
        continue;
      }
      const size_t driver = reader->current_driver();
      if (on_wait_ && watch.running_ms() >= slow_ms && !std::exchange(wait_announced, true)) {
        on_wait_(request.drivers[driver].name);
      }
      int64_t limit_ms = settings_.timeout_ms;
      if (!options.limits_ms.empty()) limit_ms = std::min(limit_ms, options.limits_ms[driver]);
      if (reader->is_identifying()) limit_ms = std::min(limit_ms, identifying_ms);
      if (watch.running_ms() >= limit_ms) {
        // Whatever else it does meanwhile, this is the phase that took too long.
        reader->freeze();
        if (child.interrupt()) await_end(child, *reader);
        return reader->conclude({os::Ending::Kind::timeout, limit_ms});
      }
    }
    if (reader->phases() == 0) return cause::no_child{reader->last_words()};
    if (state != State::gone) await_end(child, *reader);
    return reader->conclude(child.ending());
  }

  const Settings& settings_;
  const Host& host_;
  OnWait on_wait_;
};

}  // namespace

std::unique_ptr<ChildRunner> make_process_runner(const Settings& settings, const Host& host,
                                                 OnWait on_wait) {
  return std::make_unique<ProcessRunner>(settings, host, std::move(on_wait));
}

}  // namespace cleat
