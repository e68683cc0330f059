// What the guard has found during a start-up or a check, for the report. The loader needs none of
// it. The plain build implements this too, in none/no_guard.cpp.
#pragma once

#include "loader/driver/result.h"

namespace cleat {

struct Survey;

// A program ended inside a driver's call.
struct Ending {
  void fields(auto& each) { each(program, driver, library, call, time); }

  std::string program;
  std::string driver;
  std::string library;
  std::string call;              // empty while the library was being opened
  int64_t time = 0;              // in seconds since 1970
  bool keeps_happening = false;  // only in an account: at each of the program's last three starts
};

// What a trial has kept from a program.
struct Withheld {
  bool operator==(const Withheld&) const = default;
  void fields(auto& each) { each(is_whole_driver, devices); }
  bool is_nothing() const { return !is_whole_driver && devices.empty(); }
  bool includes(const std::string& device) const {
    return is_whole_driver || contains(devices, device);
  }

  bool is_whole_driver = false;
  Strings devices{};  // by name
};

// By another program's last trial.
struct Withholding {
  std::string program;
  Withheld withheld;
};

struct DriverAccount {
  Findings repairs{};      // other than preloads, which its request shows
  DriverResult checked{};  // only in a check
  std::vector<Withholding> withheld_elsewhere{};
};

enum class PlanOrigin : uint8_t { none, rehearsed, recalled };

struct Account {
  PlanOrigin origin = PlanOrigin::none;
  std::string plan_file{};
  Findings findings{};                   // such as why the guard is off
  std::vector<Ending> endings{};         // the latest first
  std::vector<DriverAccount> drivers{};  // one for each of the survey's
};

namespace guard {
Account account_of(const Survey& survey);
}  // namespace guard

}  // namespace cleat
