// Rules files: which drivers and devices an application, an administrator or a user wants. See
// docs/configuration.md.
#pragma once

#include "base/finding.h"
#include "base/platform_info.h"
#include "base/text.h"
#include "os/confinement.h"

namespace cleat {

struct Condition {
  enum class Field : uint8_t {
    library,
    platform,
    vendor,
    device,
    type,
    version,
    name,
    program,
    uuid,
    pci,
    // The requirements, which terms have too
    opencl,
    memory,
    has,
    lacks
  };
  enum class Comparison : uint8_t { equal, less, at_most, greater, at_least };
  bool operator==(const Condition&) const = default;
  void fields(auto& each) { each(field, comparison, value); }

  Field field = Field::library;
  Comparison comparison = Comparison::equal;
  std::string value;  // a glob, a type word, a dotted number, a size, a name, or as in a Term
};

struct Rule {
  // The first two are judged together, and each of the others by itself.
  enum class Action : uint8_t { allow, deny, hide, prefer, fallback };

  bool judges_drivers() const { return action <= Action::deny; }

  Action action = Action::deny;
  std::vector<Condition> conditions;
  std::string reason;
  std::string place;  // file:line
  size_t line = 0;
  bool is_users = false;
};

using Rules = std::vector<Rule>;

// As a file spells them, in the order of the enumerations.
inline constexpr std::string_view action_words = "allow,deny,hide,prefer,fallback";
inline constexpr std::string_view field_words =
    "library,platform,vendor,device,type,version,name,program,uuid,pci,opencl,memory,has,lacks";

// A bad line becomes a finding; the other lines still count.
Rules parse_rules(std::string_view bytes, std::string_view file, Findings& findings);
Rules read_rules(const Strings& files, Findings& findings);

// Such as opencl>=1.2 or has=cl_khr_fp64. Nothing if it starts otherwise, and empty if it starts so
// and makes no sense.
std::optional<std::vector<Condition>> parse_requirement(std::string_view text);
bool meets_requirement(const Condition& condition, const DeviceInfo& device);
// Such as 512M or 1.5GiB. The units are powers of 1,024.
std::optional<uint64_t> parse_size(std::string_view text);

// Those that hold for the program that has these paths, less their program= conditions.
Rules rules_for_program(Rules rules, const Strings& paths, os::Confinement confinement);
bool rules_name_programs(const Rules& rules);
// For an index of rules: a program= value has the same key as each path that it matches by name.
// One with a wildcard has the empty key, and may match any.
std::string program_key(const std::string& value_or_path);
// The allow and deny rules, which alone can keep a driver from being loaded.
Rules rules_on_drivers(Rules rules);
// A fallback rule that the library's name does not rule out, or null.
const Rule* possible_fallback(const Rules& rules, const std::string& library);

// Whether any rule needs more than a library's name, and whether any needs a DeviceIdentity.
bool rules_ask_drivers(const Rules& rules);
bool rules_need_identity(const Rules& rules);

// Null if none matches. `deny` finds `allow` too, though none but the user's own `allow` stops the
// user's `deny`. `device` is null for a platform without any.
const Rule* first_rule(const Rules& rules, Rule::Action action, const std::string& library,
                       const PlatformInfo& platform, const DeviceInfo* device);
// Why a rule keeps out what it matches; nothing if it does not.
Finding outcome_of(const Rule& rule);

// The rule that makes a driver a fallback, as far as its name and these platforms show.
Finding fallback_for(const Rules& rules, const std::string& library,
                     const std::vector<PlatformInfo>& platforms);
// The denial that follows from the library's name alone, whatever its devices turn out to be.
Finding denial_by_name(const Rules& rules, const std::string& library);
// A driver is denied if any one of its devices is.
Finding denial(const Rules& rules, const std::string& library,
               const std::vector<PlatformInfo>& platforms);

}  // namespace cleat
