// All that the loader asks of the guard. guard/ implements it, and so does guard/none/, which
// gives no advice.
#pragma once

#include <functional>
#include <map>

#include "loader/driver/step_walker.h"
#include "loader/loading/matches.h"
#include "os/deadline.h"

namespace cleat::guard {

// False in the plain build.
bool is_built_in();

// Whether this process is one of the guard's children, where start-up does not run.
bool is_child(const Environment& environment);
// An OpenCL function has been called before start-up has finished. Makes no system call.
void note_early_call() noexcept;

struct DeviceTest {
  bool took_place = false;
  Finding fault{};
  Interruption interruption{};
};

// One call of clChooseDeviceCLEAT.
struct DeviceSearch {
  std::string_view terms;
  int64_t limit_ms = 0;  // 0 for none
  os::Deadline deadline = os::Deadline::none();
  std::map<std::string, DeviceTest> tests{};  // that the guard has made for it
};

inline os::Deadline deadline_of(const DeviceSearch* search) {
  return search != nullptr ? search->deadline : os::Deadline::none();
}

enum class Caller : uint8_t { program, command };

// Before any driver is loaded. May change each record's decision, request and place in the order.
// `own_check` is this program's check, and `search` this thread's choice of a device, if there is
// one. If the deadline of that passes, the walker says so.
void advise(Survey& survey, StepWalker& walker, Caller caller, const Survey* own_check,
            DeviceSearch* search);
// Once the first drivers are listed, about any spare ones that are then to be loaded.
void advise_on_spares(Survey& survey, StepWalker& walker, os::Deadline deadline);
// Once every driver that is needed has been loaded and listed.
void note_end_of_loading(const Survey& survey);

// Told the name of a driver that is taking long.
using OnWait = std::function<void(const std::string& driver)>;

// Tests each driver that a program would load, for the report. Loads nothing into this process.
void check(Survey& survey, const OnWait& on_wait);

// After start-up: whether the device has run a kernel correctly in a child of this program. The
// last that matches may take all the time that is left.
DeviceTest test_device(const Survey& survey, const OfferedDevice& device, bool is_last,
                       DeviceSearch& search);

// In place of a slot: the library is being opened.
inline constexpr size_t opening = slot::count;

// If the program ends while one lives, the next start hears of it. Makes no system call.
class InsideDriver {
 public:
  InsideDriver(size_t driver, size_t slot) noexcept;
  ~InsideDriver();  // NOLINT(performance-trivially-destructible): only no_guard.cpp's is trivial
  InsideDriver(const InsideDriver&) = delete;
  InsideDriver& operator=(const InsideDriver&) = delete;

 private:
  [[maybe_unused]] size_t counter_ = 0;  // by the guard alone
};

}  // namespace cleat::guard
