// The ChildRunner that starts real processes.
//
// A child is Cleat's own library, run as a program. This file gives it a request and an
// environment, and leaves the wait to waiting.h. Where no child can be had, as in a sandbox that
// forbids them, it soon stops for good, so that the start does not pay for each
// driver in turn. `unavailable` then says why, and the drivers load untested.
#include "base/archive.h"
#include "base/log.h"
#include "guard/child/kernel_caches.h"
#include "guard/child/preloaded_tools.h"
#include "guard/child/runner.h"
#include "guard/child/waiting.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat {
namespace {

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
    if (unavailable) return unavailable;
    Environment environment = environment_for(request.sequence);
    const KernelCaches caches(request.sequence.drivers, switches_caches_off, environment);
    const os::ChildStart start{library_, encode(request), environment.entries(),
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
      auto report =
          wait_for_child(child, request, options,
                         {settings_.timeout_ms, share_ms, deadline_, on_wait_, meanwhile});
      if (report) interruption = report->interruption;
      // The extra search folders may be what kept the child from starting.
      if (report || !options.folders_first.empty()) return report;
      if (attempt == 2 || report.failure().cause != Cause::no_child) {
        unavailable = report.failure();
      }
    }
    return unavailable;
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
