// Starts each child, and waits for it.
#include <algorithm>

#include "base/archive.h"
#include "base/log.h"
#include "guard/child/preloaded_tools.h"
#include "guard/child/record_reader.h"
#include "guard/child/runner.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat {
namespace {

constexpr int tick_ms = 20;
constexpr int64_t host_library_ms = 5000;
constexpr int64_t identifying_ms = 2000;
constexpr int64_t tidying_ms = 1000;
constexpr int64_t slow_ms = 1000;
constexpr int64_t suspension_ms = 5000;

// Counts only the time in which both processes could run.
class Watch {
 public:
  int64_t running_ms() const { return running_ / 1000; }
  void restart() { running_ = suspended_ = resumptions_ = 0; }

  void tick(os::Child& child, os::Child::State state) {
    const int64_t now = os::monotonic_microseconds();
    // A longer gap means that this process was stopped or frozen.
    const int64_t elapsed = std::min(now - std::exchange(last_, now), int64_t{5} * tick_ms * 1000);
    // A child that keeps stopping itself is hung too.
    (state == os::Child::State::suspended && resumptions_ < 2 ? suspended_ : running_) += elapsed;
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

os::Child::State listen(os::Child& child, RecordReader& reader) {
  std::string records;
  std::string output;
  const os::Child::State state = child.wait(tick_ms, records, output);
  reader.add_records(records);
  reader.add_output(output);
  return state;
}

// Meanwhile the drivers remove their lock files, which the application would trip over.
bool await_end(os::Child& child, RecordReader& reader, int64_t limit_ms = tidying_ms) {
  Watch watch;
  while (listen(child, reader) != os::Child::State::gone) {
    watch.tick(child, os::Child::State::running);
    if (watch.running_ms() >= limit_ms) return false;
  }
  return true;
}

class ProcessRunner final : public ChildRunner {
 public:
  ProcessRunner(const Inputs& inputs, os::Deadline deadline, guard::OnWait on_wait)
      : settings_(inputs.settings),
        host_(inputs.host),
        deadline_(deadline),
        on_wait_(std::move(on_wait)),
        has_consent_(inputs.has_consent) {}

  ChildReport run(const std::vector<LoadRequest>& drivers, const ChildOptions& options) override {
    const bool with_kernel = options.kernels.is_wanted();
    if (!interruption && deadline_.has_passed()) interruption = OutOfTime{};
    if (interruption) return empty_report(drivers.size());
    if (library_.empty()) prepare();
    Result<ChildReport> report = run_in_child({sequence_for(drivers, options), options.kernels,
                                               options.host_libraries, options.keeps_descriptors},
                                              options);
    if (!report || interruption) return empty_report(drivers.size());
    auto& seen = with_kernel ? libraries_seen.with_kernel : libraries_seen.while_loading;
    if (options.is_rehearsal) append(seen[{}], report->base_libraries);
    for (size_t index = 0; index < drivers.size(); ++index) {
      append(seen[drivers[index].library], report->drivers[index].libraries);
    }
    return std::move(*report);
  }

 private:
  ChildReport empty_report(size_t drivers) const {
    return {.drivers = std::vector<DriverRun>(drivers),
            .could_not_start = bool{unavailable},
            .interruption = interruption};
  }

  void prepare() {
    if (!has_consent_ && os::is_near_task_limit()) unavailable = cause::near_task_limit{};
    // /proc/self, as in the name of a library in memory, would be another process in the child.
    library_ = path_in(os::real_path(folder_of(host_.own_file)), file_name(host_.own_file));
  }

  LoadSequence sequence_for(std::vector<LoadRequest> drivers, const ChildOptions& options) const {
    for (auto& driver : drivers) {
      driver.goal = options.is_rehearsal ? Stage::identify : Stage::describe;
    }
    LoadOptions loading = load_options(settings_, host_);
    loading.binds_at_once = options.binds_at_once;
    loading.library_path.insert(loading.library_path.begin(), options.folders_first.begin(),
                                options.folders_first.end());
    return load_sequence(std::move(drivers), std::move(loading));
  }

  Environment environment_for(const LoadSequence& sequence) const {
    Environment environment = settings_.environment;
    if (const std::string list = environment.get("LD_PRELOAD"); !list.empty()) {
      environment.set("LD_PRELOAD", join(preloads_that_matter(list, sequence.drivers, host_), ":"));
    }
    // A driver built for a sanitized application would refuse to load into the plain child.
    if (host_.dlopen_wrapped) environment.prepend("ASAN_OPTIONS", {"verify_asan_link_order=0"});
    return environment;
  }

  Result<ChildReport> run_in_child(const Request& request, const ChildOptions& options) {
    const os::ChildStart start{library_, encode(request),
                               environment_for(request.sequence).entries(),
                               request.sequence.options.library_path};
    // Try a second child, since something outside may have killed the first.
    for (int attempt = 1; !unavailable; ++attempt) {
      if (is_logged(LogLevel::debug)) {
        Strings names;
        for (const auto& driver : request.sequence.drivers) names.push_back(driver.name);
        log(LogLevel::debug, {},
            cause::child_started{.drivers = join(names, ", "), .command = os::command_for(start)});
      }
      os::Child child(start);
      auto report = watch(child, request, options);
      // The extra search folders may be what kept the child from starting.
      if (report || !options.folders_first.empty()) return report;
      if (attempt == 2 || report.failure().cause == Cause::child_silent) {
        unavailable = report.failure();
      }
    }
    return unavailable;
  }

  Result<ChildReport> watch(os::Child& child, const Request& request, const ChildOptions& options) {
    if (!child.error().empty()) return cause::no_child{child.error()};
    const auto reader = std::make_unique<RecordReader>(request);
    Watch watch;
    size_t progress_timed = 0;
    bool wait_announced = false;
    os::Child::State state = os::Child::State::running;
    if (meanwhile) meanwhile();
    while ((state = listen(child, *reader)) != os::Child::State::gone && !reader->over() &&
           !reader->is_dying()) {
      if (meanwhile) meanwhile();
      if (deadline_.has_passed()) {
        interruption = {
            reader->phases() > 0 ? request.sequence.drivers[reader->current_driver()].name : ""};
        return ChildReport();
      }
      watch.tick(child, state);
      const size_t progress = reader->host_libraries_begun() + reader->phases();
      if (std::exchange(progress_timed, progress) != progress) {
        watch.restart();
        wait_announced = false;
      }
      if (reader->phases() == 0) {
        // A library's constructor may be waiting for a lock that the program holds.
        const int64_t limit_ms =
            progress != 0 ? host_library_ms : os::greeting_limit_ms(settings_.timeout_ms);
        if (watch.running_ms() < limit_ms) continue;
        if (progress == 0) return cause::child_silent{decimal(limit_ms)};
        break;
      }
      const size_t driver = reader->current_driver();
      if (on_wait_ && watch.running_ms() >= slow_ms && !std::exchange(wait_announced, true)) {
        on_wait_(request.sequence.drivers[driver].name);
      }
      int64_t limit_ms = settings_.timeout_ms;
      if (options.limits_ms.contains(driver)) {
        limit_ms = std::min(limit_ms, options.limits_ms.at(driver));
      }
      if (reader->is_identifying()) limit_ms = std::min(limit_ms, identifying_ms);
      if (watch.running_ms() >= limit_ms) {
        // Whatever else it does meanwhile, this is the phase that took too long.
        reader->freeze();
        if (child.interrupt()) await_end(child, *reader);
        return reader->conclude({os::ChildEnd::Kind::timeout, limit_ms});
      }
    }
    if (reader->phases() == 0) {
      if (reader->host_libraries_begun() == 0) return cause::no_child{reader->last_words()};
      return ChildReport{.drivers = std::vector<DriverRun>(request.sequence.drivers.size()),
                         .fatal_library = reader->host_libraries_begun() - 1};
    }
    const bool has_ended = state == os::Child::State::gone ||
                           await_end(child, *reader, std::max(tidying_ms, options.exit_limit_ms));
    ChildReport report = reader->conclude(child.ending());
    report.hung_at_exit = !has_ended && !report.death;
    return report;
  }

  const Settings& settings_;
  const Host& host_;
  const os::Deadline deadline_;
  guard::OnWait on_wait_;
  const bool has_consent_;
  std::string library_;
};

}  // namespace

std::unique_ptr<ChildRunner> make_process_runner(const Inputs& inputs, os::Deadline deadline,
                                                 guard::OnWait on_wait) {
  return std::make_unique<ProcessRunner>(inputs, deadline, std::move(on_wait));
}

}  // namespace cleat
