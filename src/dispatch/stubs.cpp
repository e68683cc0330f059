#include "dispatch/stubs.h"

#include <new>

#include "report/log.h"

namespace cleat {
namespace {

template <size_t Slot, class = Function<Slot>>
struct Stub;

// Calls without a leading handle are dispatched by hand, and report for themselves.
template <size_t Slot, class Return, class... Arguments>
struct Stub<Slot, Return(CL_API_CALL*)(Arguments...)> {
  static Return CL_API_CALL missing(Arguments... arguments) {
    return fail_with<Return>(CL_INVALID_OPERATION, arguments...);
  }
  static constexpr auto forward = &missing;
};

template <size_t Slot, class Return, Handle First, class... Rest>
struct Stub<Slot, Return(CL_API_CALL*)(First, Rest...)> {
  static Return CL_API_CALL missing(First handle, Rest... rest) {
    report_missing(Slot, handle);
    return fail_with<Return>(CL_INVALID_OPERATION, handle, rest...);
  }
  static Return CL_API_CALL through_dispatch_data(First handle, Rest... rest) {
    const Slots& slots = *reinterpret_cast<const Object*>(handle)->dispatch_data;
    return function_in<Slot>(slots)(handle, rest...);
  }
  static constexpr auto forward = &through_dispatch_data;
};

template <size_t... Slot>
Slots every_missing_stub(std::index_sequence<Slot...> /*slots*/) {
  return {address_of(&Stub<Slot>::missing)...};
}

template <size_t... Slot>
Slots every_forwarding_stub(std::index_sequence<Slot...> /*slots*/) {
  return {address_of(Stub<Slot>::forward)...};
}

}  // namespace

void report_missing(size_t slot, const void* handle) {
  const Table* table = table_for(handle);
  if (table == nullptr || table->reported[slot].exchange(true)) return;
  try {
    log(LogLevel::warn, table->owner->name, {Cause::call_missing, {name_of[slot]}});
  } catch (const std::bad_alloc&) {
    // The caller still gets the error code.
  }
}

Slots missing_stubs() { return every_missing_stub(EverySlot()); }

Slots forwarding_stubs() { return every_forwarding_stub(EverySlot()); }

}  // namespace cleat
