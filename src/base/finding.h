// What the stages observe, as data. messages/wording.cpp turns a finding into sentences, and its
// templates show which facts each cause carries.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cleat {

enum class Cause : uint8_t {
  none,
  // Settings
  bad_value,
  ignored_when_privileged,
  matches_nothing,
  default_platform_out_of_range,
  // Places and files
  no_folder,
  empty_folder,
  nothing_registered,
  too_many_entries,
  wrong_suffix,
  is_a_folder,
  not_a_regular_file,
  dangling_link,
  unreadable,
  file_too_large,
  names_no_library,
  not_text,
  disabled_in_registry,
  bad_registry_value,
  restart_pending,
  not_registered,
  excluded,
  duplicate,
  // Libraries
  library_missing,
  not_a_library,
  truncated,
  malformed,
  other_architecture,
  open_failed,
  dependency_missing,
  dependency_beside,
  symbol_missing,
  version_missing,
  shadowed,
  held_by_process,
  // Drivers
  another_loader,
  not_an_icd,
  no_icd_extension,
  broken_icd2,
  bad_platform,
  too_many_platforms,
  driver_error,
  no_platform,
  no_device,
  no_device_not_loaded,
  device_node_denied,
  same_device_twice,
  // Rehearsal
  crashed,
  exited,
  vanished,
  threw,
  hung,
  clash,
  superseded,
  not_rehearsed,
  probe_off,
  no_child,
  no_child_when_privileged,
  no_child_when_static,
  no_cache_when_privileged,
  cache_unusable,
  // Repair
  preloaded,
  loaded_first,
  needs_library_path,
  // Rules
  denied,
  rule_action,
  rule_field,
  rule_version,
  rule_quote,
  rule_without_reason,
  // Layers
  not_a_layer,
  layer_version,
  layer_init_failed,
  // Calls and checks
  call_missing,
  call_failed,
  wrong_result,
  not_checked,
  waiting,
  // Traces
  child_started,
};

struct Finding {
  Finding() = default;
  Finding(Cause cause, std::initializer_list<std::string_view> facts);
  explicit operator bool() const { return cause != Cause::none; }
  void fields(auto& each) { each(cause, facts); }

  Cause cause = Cause::none;
  std::vector<std::string> facts;
};

using Findings = std::vector<Finding>;

// A value, or the finding that explains why there is none. The value is then empty, not invalid.
template <class Value>
class Result {
 public:
  Result(Value value) : value_(std::move(value)) {}
  Result(Finding failure) : failure_(std::move(failure)) {}

  explicit operator bool() const { return !failure_; }
  const Value& operator*() const { return value_; }
  Value& operator*() { return value_; }
  const Value* operator->() const { return &value_; }
  const Finding& failure() const { return failure_; }

 private:
  Value value_{};
  Finding failure_;
};

}  // namespace cleat
