#include "loader/loading/load.h"

#include <algorithm>

#include "loader/guard.h"
#include "loader/loading/decisions.h"
#include "loader/loading/listing.h"

namespace cleat {
namespace {

// If true, a driver is offered only once its devices have been described.
bool judges_by_answers(const Survey& survey) {
  return rules_ask_drivers(survey.inputs.rules) || filters_devices(survey);
}

// How many platforms there are decides how much must be asked, so listing is planned after loading.
Work outstanding_work(const Survey& survey, bool is_listing) {
  const Inputs& inputs = survey.inputs;
  const bool describes = is_listing && judges_by_answers(survey);
  const std::vector<bool> counted = is_listing ? drivers_to_count(survey) : std::vector<bool>();
  Work work;
  std::vector<LoadRequest> requests;
  for (const size_t at : in_load_order(survey.drivers)) {
    const DriverRecord& driver = survey.drivers[at];
    if (!driver.is(Use::load)) continue;
    work.drivers.push_back(at);
    LoadRequest& request = requests.emplace_back(driver.request);
    request.done = driver.live.driver.reached;
    request.goal = is_listing && counted[at] ? Stage::count : Stage::start;
    if (describes || request.lists_at_once) request.goal = Stage::describe;
    if (describes && needs_identity(inputs) && is_safe_to_identify(driver.forecast.result)) {
      request.goal = Stage::identify;
    }
  }
  LoadOptions options = load_options(inputs.settings, inputs.host);
  options.binds_at_once = binds_at_once(survey);
  work.sequence = load_sequence(std::move(requests), std::move(options));
  return work;
}

size_t call_of(Stage stage) {
  if (stage == Stage::open) return guard::opening;
  if (stage == Stage::start) return slot::clGetPlatformIDs;
  return stage == Stage::count ? slot::clGetDeviceIDs : slot::clGetDeviceInfo;
}

// By another driver's start-up, as when that one is built on this one.
bool may_be_seen_early(const DriverRecord& driver, const Rules& rules) {
  const Driver& loaded = driver.live.driver;
  if (loaded.reached < Stage::start || loaded.result.failure || !driver.decision.faults.empty()) {
    return false;
  }
  return !rules_ask_drivers(rules_on_drivers(rules)) ||
         (loaded.reached >= Stage::describe &&
          !denial(rules, driver.candidate.library, loaded.result.platforms));
}

class ProgramObserver final : public StepObserver {
 public:
  ProgramObserver(const Survey& survey, const Work& work) : survey_(survey), work_(work) {}

  void around(const Step& step, const std::function<void()>& work) override {
    const LoadRequest& request = work_.sequence.drivers[step.driver];
    if (step.stage == Stage::open) {
      log(LogLevel::debug, request.name, cause::loading{request.library});
    }
    if (step.stage == Stage::start && survey_.drivers[work_.drivers[step.driver]].warns_of_wait) {
      log(LogLevel::warn, {}, cause::waiting_for_unregistered{request.name});
    }
    const guard::InsideDriver inside(work_.drivers[step.driver], call_of(step.stage));
    work();
  }

  void end(const Step& step) override {
    const DriverRecord& driver = survey_.drivers[work_.drivers[step.driver]];
    if (may_be_seen_early(driver, survey_.inputs.rules)) {
      std::atomic_ref(driver.live.is_visible) = true;
    }
  }

 private:
  const Survey& survey_;
  const Work& work_;
};

void load_and_list(StepWalker& walker, Survey& survey, std::span<Work, 2> both) {
  for (Work& work : both) {
    walker.step([&] { work = outstanding_work(survey, &work == &both.back()); });
    if (walker.gave_up()) return;
    std::vector<Driver*> drivers;
    for (const size_t at : work.drivers) drivers.push_back(&survey.drivers[at].live.driver);
    ProgramObserver observer(survey, work);
    run(work.sequence, drivers, walker, observer);
    walker.step([&] { judge_answers(survey); });
  }
}

}  // namespace

void load_drivers(StepWalker& walker, Survey& survey, Loading& loading, os::Deadline deadline) {
  walker.step([&] {
    add_needed_spares(survey);
    loading.quiet.emplace(survey.inputs.settings);
  });
  load_and_list(walker, survey, std::span(loading.work).first<2>());

  // Only if the drivers have answered otherwise than was foreseen is there more to load.
  walker.step([&] { add_needed_spares(survey); });
  guard::advise_on_spares(survey, walker, deadline);
  load_and_list(walker, survey, std::span(loading.work).last<2>());

  walker.step([&] {
    loading.quiet.reset();
    guard::note_end_of_loading(survey);
    const PlatformOrder order = final_order(survey);
    loading.platforms.put_in_order(order);
    for (const auto& listed : order) survey.drivers[listed.owner].live.listed.insert(listed.number);
  });
}

}  // namespace cleat
