#include "loader/exports/choose_device.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "loader/exports/watched_call.h"
#include "loader/loading/answers.h"
#include "loader/start_up.h"

namespace cleat {
namespace {

struct OfferedPlace {
  size_t driver = 0;  // past the end for a board's
  size_t number = 0;  // among that driver's devices
};

struct Offer {
  std::map<size_t, PlatformInfo> platforms;  // by their places in the list
  std::map<const void*, OfferedPlace> places;
};

std::vector<PlatformInfo> described(const DriverRecord& record, bool with_identity) {
  const WatchedCall watched(record.live.driver.platforms.front().id, slot::clGetDeviceIDs);
  DriverResult result = describe_now(record, with_identity);
  if (result.failure.cause == Cause::threw) return {};
  return std::move(result.platforms);
}

void add_devices(Offer& offer, const StartUp& start, size_t driver, bool with_identity) {
  const Survey& survey = start.survey;
  const DriverRecord& record =
      driver < survey.drivers.size() ? survey.drivers[driver] : *survey.board;
  const auto& platforms = record.live.driver.platforms;
  if (!record.is(Use::load) || platforms.empty()) return;
  size_t number = 0;
  auto infos = described(record, with_identity);
  for (size_t at = 0; at < infos.size(); ++at) {
    auto& devices = infos[at].devices;
    for (const auto& device : devices) offer.places[device.handle] = {driver, number++};
    std::erase_if(devices, [](const DeviceInfo& device) { return bool{device.choice.removal}; });
    std::ranges::stable_sort(devices, {},
                             [](const DeviceInfo& device) { return device.choice.place; });
    if (survey.board) offer.platforms[at] = infos[at];
    for (size_t place = 0; const Platform* listed = start.loading.platforms.at(place); ++place) {
      if (listed == &platforms[at]) offer.platforms[place] = infos[at];
    }
  }
}

class Chooser {
 public:
  Chooser(std::string_view terms, cl_uint time_limit_ms)
      : terms_(trim(terms).empty() ? "*" : terms),
        limit_ms_(time_limit_ms),
        deadline_(limit_ms_ == 0 ? os::Deadline::none()
                                 : os::Deadline::in_milliseconds(limit_ms_)) {}

  void run(Choice& choice) {
    look_again_if_nothing_was_found();
    const Interruption interruption = start_up_until(deadline_);
    const StartUp* start = start_up_so_far();
    if (interruption) return give_up(choice, start->survey.inputs, *interruption);
    if (finished_start_up == nullptr) {
      choice.code = start_up_ran_out_of_memory() ? CL_OUT_OF_HOST_MEMORY : CL_INVALID_OPERATION;
      return;
    }
    const Selector selector =
        parse_selector(terms_, local_rank_in(start->survey.inputs.settings.environment));
    Offer offer;
    const size_t drivers = start->survey.drivers.size();
    for (size_t at = start->survey.board ? drivers : 0;
         at < drivers + (start->survey.board ? 1 : 0); ++at) {
      add_devices(offer, *start, at, terms_need_identity(selector));
    }
    std::vector<PlatformInfo> platforms;
    for (auto& listed : offer.platforms) platforms.push_back(std::move(listed.second));
    if (has_mistake(selector, platforms)) {
      choice.code = CL_INVALID_VALUE;
      return;
    }
    for (const DeviceInfo* device : matches_in_order(platforms, selector, choice)) {
      if (!works(start->survey, offer.places[device->handle], *device, choice)) continue;
      choice.code = CL_SUCCESS;
      choice.device = static_cast<cl_device_id>(device->handle);
      return;
    }
  }

 private:
  // Only the driver that was being waited for is called hung.
  Finding out_of_time(const OutOfTime& interruption, const Candidate& driver) const {
    const std::string limit = decimal(limit_ms_);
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

  // A device's whole name is no mistake, whatever it looks like.
  static bool has_mistake(const Selector& selector, const std::vector<PlatformInfo>& platforms) {
    Strings names;
    for (const auto& platform : platforms) {
      for (const auto& device : platform.devices) names.push_back(device.name);
    }
    return std::ranges::count(with_whole_names(selector, names), Term::Kind::mistake,
                              &Term::kind) != 0;
  }

  void pass_over(Choice& choice, const DeviceInfo& device, const Finding& why) const {
    choice.notes.push_back(
        cause::passed_over{.device = device.name, .terms = terms_, .reason = reason_for(why)});
  }

  std::vector<const DeviceInfo*> matches_in_order(std::vector<PlatformInfo>& platforms,
                                                  const Selector& selector, Choice& choice) const {
    choose_by_terms(platforms, selector);
    std::vector<const DeviceInfo*> matches;
    for (const auto& platform : platforms) {
      for (const auto& device : platform.devices) {
        if (device.choice.removal) {
          pass_over(choice, device,
                    cause::misses_terms{missed_condition(selector, platform, device)});
        } else {
          matches.push_back(&device);
        }
      }
    }
    std::ranges::stable_sort(matches, {},
                             [](const DeviceInfo* device) { return device->choice.place; });
    return matches;
  }

  // With no time left, a pass that is remembered still counts.
  bool works(const Survey& survey, OfferedPlace place, const DeviceInfo& device,
             Choice& choice) const {
    // The guard may have found it faulty during start-up.
    guard::DeviceTest test{bool{device.fault}, device.fault};
    if (!device.fault && !survey.board) {
      test = guard::test_device(survey, place.driver, place.number, device, deadline_);
    }
    if (test.interruption) {
      test = {true, out_of_time(*test.interruption, survey.drivers[place.driver].candidate)};
    }
    if (!test.took_place) choice.notes.push_back(cause::chosen_untested{device.name});
    if (test.fault) pass_over(choice, device, test.fault);
    return !test.fault;
  }

  const std::string_view terms_;
  const cl_uint limit_ms_;
  const os::Deadline deadline_;
};

}  // namespace

Choice choose_device(std::string_view terms, cl_uint time_limit_ms) {
  Choice choice;
  Chooser(terms, time_limit_ms).run(choice);
  return choice;
}

}  // namespace cleat
