// Every sentence that Cleat says about a finding.
#pragma once

#include "base/finding.h"

namespace cleat {

enum class Status : uint8_t {
  ok,
  repaired,
  no_devices,
  failed,
  crashed,
  hung,
  clash,
  denied,
  skipped
};

// When CLEAT_LOG=warn prints a finding. The report always shows it.
enum class Warn : uint8_t { never, if_no_device, always };

struct Message {
  // The reason and then the remedy.
  std::string in_one_line() const { return remedy.empty() ? reason : reason + ". " + remedy; }

  Status status = Status::ok;  // of a driver with this finding
  Warn warn = Warn::never;
  std::string reason;  // a clause, without a capital or a full stop
  std::string remedy;  // sentences; empty if no cure is known
  std::string
      variable{};  // that the remedy sets, if it is Cleat's or a driver's, or the search path
};

// `subject` is the driver's name, if the finding is about one. The words are not escaped.
Message message_for(const Finding& finding, std::string_view subject = {});

Strings fact_names(Cause cause);
std::string_view name_of_status(Status status);

}  // namespace cleat
