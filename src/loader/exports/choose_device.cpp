#include "loader/exports/choose_device.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "loader/exports/watched_call.h"
#include "loader/loading/answers.h"
#include "loader/start_up.h"

namespace cleat {
namespace {

std::vector<PlatformInfo> described(const DriverRecord& record, bool with_identity) {
  const WatchedCall watched(record.live.driver.platforms.front().id, slot::clGetDeviceIDs);
  DriverResult result = describe_now(record, with_identity);
  if (result.failure.cause == Cause::threw) return {};
  return std::move(result.platforms);
}

// As the loaded drivers describe themselves now, in the order in which the program lists them.
std::vector<OfferedPlatform> platforms_on_offer(const StartUp& start, bool with_identity) {
  const Survey& survey = start.survey;
  std::map<size_t, OfferedPlatform> by_place;
  const auto add_driver = [&](const DriverRecord& record, size_t driver) {
    const auto& platforms = record.live.driver.platforms;
    if (!record.is(Use::load) || platforms.empty()) return;
    const auto infos = described(record, with_identity);
    for (size_t at = 0; at < infos.size(); ++at) {
      if (survey.board) by_place[at] = offered_platform(driver, infos, at);
      for (size_t place = 0; const Platform* listed = start.loading.platforms.at(place); ++place) {
        if (listed == &platforms[at]) by_place[place] = offered_platform(driver, infos, at);
      }
    }
  };
  if (survey.board) {
    add_driver(*survey.board, survey.drivers.size());
  } else {
    for (size_t at = 0; at < survey.drivers.size(); ++at) add_driver(survey.drivers[at], at);
  }
  std::vector<OfferedPlatform> offer;
  offer.reserve(by_place.size());
  for (auto& listed : by_place) offer.push_back(std::move(listed.second));
  return offer;
}

class Chooser {
 public:
  Chooser(std::string_view terms, cl_uint time_limit_ms)
      : search_{.terms = trim(terms).empty() ? "*" : terms, .limit_ms = time_limit_ms} {
    if (time_limit_ms != 0) search_.deadline = os::Deadline::in_milliseconds(time_limit_ms);
  }

  void run(Choice& choice) {
    look_again_if_nothing_was_found();
    const Interruption interruption = start_up_with(&search_);
    const StartUp* start = start_up_so_far();
    if (interruption) return give_up(choice, start->survey.inputs, *interruption);
    if (finished_start_up == nullptr) {
      choice.code = start_up_ran_out_of_memory() ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_OPERATION;
      return;
    }
    const Selector terms = parse_terms(search_.terms, start->survey.inputs);
    const Matches matches =
        match_terms(platforms_on_offer(*start, terms_need_identity(terms)), terms);
    if (matches.has_mistake) choice.code = CL_INVALID_VALUE;
    for (const auto& other : matches.others) {
      pass_over(choice, other.device, cause::misses_terms{other.missed});
    }
    for (const auto& device : matches.devices) {
      if (!works(start->survey, device, &device == &matches.devices.back(), choice)) continue;
      choice.code = CL_SUCCESS;
      choice.device = static_cast<cl_device_id>(device.info.handle);
      return;
    }
  }

 private:
  // Only the driver that was being waited for is called hung.
  Finding out_of_time(const OutOfTime& interruption, const Candidate& driver) const {
    const std::string limit = decimal(search_.limit_ms);
    if (interruption.driver == driver.label) {
      return cause::out_of_time{.milliseconds = limit, .driver = interruption.driver};
    }
    return cause::not_reached_in_time{.milliseconds = limit, .driver = interruption.driver};
  }

  // The program's next OpenCL call resumes start-up where it stopped.
  void give_up(Choice& choice, const Inputs& inputs, const OutOfTime& interruption) const {
    choice.cut_short = std::make_unique<Survey>(Inputs(inputs));
    for (auto& driver : choice.cut_short->drivers) {
      driver.decision = {Use::withhold, driver.candidate.refusal
                                            ? driver.candidate.refusal
                                            : out_of_time(interruption, driver.candidate)};
    }
  }

  void pass_over(Choice& choice, const std::string& device, const Finding& why) const {
    choice.notes.push_back(
        cause::passed_over{.device = device, .terms = search_.terms, .reason = reason_for(why)});
  }

  // With no time left, a pass that is remembered still counts.
  bool works(const Survey& survey, const OfferedDevice& device, bool is_last, Choice& choice) {
    // The guard may have found it faulty during start-up.
    guard::DeviceTest test{bool{device.info.fault}, device.info.fault};
    if (!test.fault && !survey.board) test = guard::test_device(survey, device, is_last, search_);
    if (test.interruption) {
      test = {true, out_of_time(*test.interruption, survey.drivers[device.driver].candidate)};
    }
    if (!test.took_place) choice.notes.push_back(cause::chosen_untested{device.info.name});
    if (test.fault) pass_over(choice, device.info.name, test.fault);
    return !test.fault;
  }

  guard::DeviceSearch search_;
};

}  // namespace

Choice choose_device(std::string_view terms, cl_uint time_limit_ms) {
  Choice choice;
  Chooser(terms, time_limit_ms).run(choice);
  return choice;
}

}  // namespace cleat
