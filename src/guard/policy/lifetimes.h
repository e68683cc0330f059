// How long the cache keeps each thing, in seconds. Most also go when a file that they rest on
// changes.
#pragma once

#include <cstdint>

namespace cleat::lifetime {

inline constexpr int64_t five_minutes = 300;
inline constexpr int64_t hour = 3600;
inline constexpr int64_t day = 24 * hour;
inline constexpr int64_t week = 7 * day;
inline constexpr int64_t unlimited = INT64_MAX;

inline constexpr int64_t of_ending = week;
// For which a program that keeps being ended during its rehearsal starts without one.
inline constexpr int64_t without_rehearsal = day;

}  // namespace cleat::lifetime
