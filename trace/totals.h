// What this process has called, for the summary.
#pragma once

#include "base/text.h"
#include "loader/api/api.h"

namespace cleat::trace {

// Starts from nothing. Must come before the rest, and is safe in the child of a fork.
void start_totals();

// Takes no lock.
void count_call(size_t slot, int64_t ticks);

enum class Novelty : uint8_t { fresh, repeat, first_too_many };

// Failures of one function with one error are repeats if their `particulars` are the same too.
Novelty count_failure(size_t slot, cl_int error, const std::string& particulars);

void count_context(const std::string& device);
void count_queue(const std::string& device);

// The summary of what was counted since the last one. Empty if that is nothing.
Strings take_summary();

}  // namespace cleat::trace
