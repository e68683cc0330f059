#include "loader/loading/answers.h"

#include <mutex>

#include "loader/driver/query.h"
#include "loader/driver/signal_keeper.h"
#include "os/process.h"
#include "os/process_lock.h"

namespace cleat {
namespace {

// PoCL sets itself up in its first clGetDeviceIDs, and crashes if two threads make that at once.
constinit os::ProcessLock asking_lock;

void add_call_support(DriverResult& result, const std::vector<Platform>& platforms) try {
  for (size_t at = 0; at < result.platforms.size(); ++at) {
    result.platforms[at].calls = call_support(platforms[at]);
  }
} catch (const os::ForeignException&) {
  result.failure = cause::threw{};
}

void ask_everything(DriverRecord& record) {
  if (!record.is(Use::load) || !record.was_opened()) return;
  const int64_t began = os::monotonic_microseconds();
  DriverResult result = describe_now(record, true);
  if (result.failure.cause != Cause::threw) add_call_support(result, record.live.driver.platforms);
  record.live.fresh = {std::move(result), os::monotonic_microseconds() - began};
}

}  // namespace

DriverResult describe_now(const DriverRecord& record, bool with_identity) {
  // A thread that has waited this long goes on: the other may need a lock that this one holds.
  const std::unique_lock lock(asking_lock, std::chrono::milliseconds(default_timeout_ms));
  Driver driver = record.live.driver;
  try {
    if (driver.reached < Stage::describe || device_count(driver.result.platforms) == 0) {
      count_devices(driver, announce_nothing);
      describe(driver, announce_nothing);
    }
    if (with_identity && is_safe_to_identify(record.forecast.result)) {
      identify(driver.result.platforms);
    }
  } catch (const os::ForeignException&) {
    driver.result.failure = cause::threw{};
  }
  return std::move(driver.result);
}

std::unique_ptr<Survey> with_fresh_answers(const Survey& survey) {
  const SignalKeeper keeper(survey.inputs.settings.keep_signals);
  auto copy = std::make_unique<Survey>(survey);
  for (auto& driver : copy->drivers) ask_everything(driver);
  if (copy->board) ask_everything(*copy->board);
  return copy;
}

}  // namespace cleat
