// What special_calls.cpp and device_calls.cpp share.
#pragma once

#include "loader/api/answers.h"
#include "loader/driver/driver.h"
#include "loader/exports/routing.h"

namespace cleat {

// The default platform for no properties, and otherwise the listed one that they name, or null.
cl_platform_id platform_chosen_by(const cl_context_properties* properties);
// Null if it is not among those listed so far.
const Platform* listed_platform(cl_platform_id id);

// Calls the function of the driver that owns `handle`, which need not be the call's first argument.
template <size_t Slot, class... Arguments>
auto call_by(const void* handle, cl_int if_invalid, Arguments... arguments) {
  using Return = decltype(function_in<Slot>({})(arguments...));
  const Table* table = table_for(handle, Slot);
  if (table == nullptr) return fail_with<Return>(error_without_driver(if_invalid), arguments...);
  if (table->source[Slot] == SlotSource::missing) {
    return fail_with<Return>(report_missing(*table, Slot), arguments...);
  }
  return function_in<Slot>(table->slots)(arguments...);
}

}  // namespace cleat
