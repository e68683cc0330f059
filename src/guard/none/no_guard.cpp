// The plain build, and the static library: drivers load as on any other loader.
#include "guard/account.h"
#include "loader/guard.h"
#include "loader/loading/decisions.h"

namespace cleat::guard {

bool is_built_in() { return false; }

bool is_child(const Environment& /*environment*/) { return false; }

void note_early_call() noexcept {}

Account account_of(const Survey& survey) {
  return {.findings = {cause::built_without_guard{}},
          .drivers = std::vector<DriverAccount>(survey.drivers.size())};
}

void advise(Survey& /*survey*/, StepWalker& /*walker*/, Caller /*caller*/,
            const Survey* /*own_check*/, DeviceSearch* /*search*/) {}

void advise_on_spares(Survey& /*survey*/, StepWalker& /*walker*/, os::Deadline /*deadline*/) {}

void note_end_of_loading(const Survey& /*survey*/) {}

void check(Survey& survey, const OnWait& /*on_wait*/) { load_all_spares(survey); }

DeviceTest test_device(const Survey& /*survey*/, const OfferedDevice& /*device*/, bool /*is_last*/,
                       DeviceSearch& /*search*/) {
  return {};
}

InsideDriver::InsideDriver(size_t /*driver*/, size_t /*slot*/) noexcept {}

InsideDriver::~InsideDriver() = default;

}  // namespace cleat::guard
