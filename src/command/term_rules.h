// From a term of CLEAT_DEVICES to rules that mean the same, also after a reboot.
//
// A term may count, as `gpu:1` does, and a rule cannot, since the order of devices may change. So
// the term is applied to today's devices, and a rule is sought that matches just the same ones: by
// their type or name where that is enough, and otherwise by address or UUID.
#pragma once

#include <stdexcept>

#include "explain/report/report.h"

namespace cleat::cli {

// Why a choice is not written.
struct Refusal : std::runtime_error {
  Refusal(const std::string& reason, int exit_status)
      : std::runtime_error(reason), status(exit_status) {}

  int status;
};

// One rule, or one for each device if no single rule matches just what the term does. Numbers count
// as the devices' `choice` has it. Throws a Refusal.
Rules rules_for_term(std::string_view text, Rule::Action action, const Report& devices);

bool matches_device(const Rule& rule, const DeviceRow& row);

}  // namespace cleat::cli
