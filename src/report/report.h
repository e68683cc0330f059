// The three ways of telling an report.
#pragma once

#include <string>

#include "report/make_report.h"

namespace cleat {

struct TextStyle {
  bool verbose = false;
  bool color = false;
};

std::string text_report(const Report& report, TextStyle style);
std::string json_report(const Report& report);
// What CLEAT_LOG asks for at start-up.
void log_start_up(const Loading& loading, bool with_warnings);

// The driver's reason, completed by its first note if that is what knows the cure.
Message explanation_of(const DriverReport& driver);
std::string_view device_type_name(uint64_t type);
std::string_view name_of_origin(Plan::Origin origin);
std::string milliseconds_text(int64_t microseconds);

}  // namespace cleat
