// What the layer does about a call, besides passing it on. None of these disturbs the program: no
// exception leaves them, and the thread's error code is kept.
#pragma once

#include <atomic>

#include "trace/call.h"

namespace cleat::trace {

inline constinit bool prints_every_call = false;
inline constinit std::atomic<bool> has_been_called{false};

// Reads the variables, and arranges for the summary. To be called once.
void start_tracing();

// Needed only for the first call, unless every call is printed.
void before_call(const Call& call);
// Needed only for devices, unless every call is printed.
void after_giving(size_t slot, const void* handles, size_t count);
// `error` is CL_SUCCESS for a function that has only NULL to give. `made` is the result, if that is
// a pointer.
void after_failure(const Call& call, cl_int error, void* made);
void after_making_context_or_queue(const Call& call, void* made);
void print_summary();

// A build that was given a callback may fail after its call has returned, and the callback may
// release the program. So the layer's own callback looks at the program first.
struct WatchedBuild;
// Replaces the callback and its data. Gives null, and changes nothing, if memory has run out.
WatchedBuild* watch_build(const Call& call, ProgramCallback& callback, void*& data);
void after_watched_build(WatchedBuild& build, cl_int error);

}  // namespace cleat::trace
