// Rules files: which drivers an application or an administrator allows. See docs/configuration.md.
#pragma once

#include "base/finding.h"
#include "base/platform_info.h"
#include "base/text.h"

namespace cleat {

struct Condition {
  enum class Field : uint8_t { library, platform, vendor, device, version };
  enum class Comparison : uint8_t { equal, less, at_most, greater, at_least };
  void fields(auto& each) { each(field, comparison, value); }

  Field field = Field::library;
  Comparison comparison = Comparison::equal;
  std::string value;  // a glob, or a dotted number
};

struct Rule {
  void fields(auto& each) { each(allows, conditions, reason, place); }

  bool allows = false;
  std::vector<Condition> conditions;
  std::string reason;
  std::string place;  // file:line
};

using Rules = std::vector<Rule>;

// A bad line becomes a finding; the other lines still count.
Rules parse_rules(std::string_view bytes, std::string_view file, Findings& findings);
Rules read_rules(const Strings& files, Findings& findings);

// Whether any rule needs more than a library's name.
bool rules_ask_drivers(const Rules& rules);
// The denial that follows from the library's name alone, whatever its devices turn out to be.
Finding denial_by_name(const Rules& rules, const std::string& library);
// A driver is denied if any one of its devices is, since the loader cannot hide a single device.
Finding denial(const Rules& rules, const std::string& library,
               const std::vector<PlatformInfo>& platforms);

}  // namespace cleat
