// How long the cache keeps each thing, in seconds. Most also go when a file that they rest on
// changes. keeping.h chooses among them.
#pragma once

#include <cstdint>

namespace cleat::lifetime {

inline constexpr int64_t minute = 60;
inline constexpr int64_t hour = 60 * minute;
inline constexpr int64_t day = 24 * hour;
inline constexpr int64_t week = 7 * day;
inline constexpr int64_t unlimited = INT64_MAX;

// In the login's folder
inline constexpr int64_t of_healthy_plan = day;
inline constexpr int64_t of_plan_with_trouble = hour;  // whose cause may have passed
inline constexpr int64_t of_copy_from_lasting_folder = hour;

inline constexpr int64_t of_pass = unlimited;
inline constexpr int64_t of_pass_after_ending = day;  // the ending may have been real all the same

inline constexpr int64_t of_hang = 5 * minute;  // meanwhile that driver's trials are short
inline constexpr int64_t without_child = hour;  // after one was silent or refused

inline constexpr int64_t of_ending = week;
// For which no death is void in a program that has ended inside that driver twice in a row.
inline constexpr int64_t without_void_deaths = day;
inline constexpr int64_t of_other_machines_marker = week;
// For which a program that keeps being ended during its rehearsal starts without one.
inline constexpr int64_t without_rehearsal = day;

// Under on-crash
inline constexpr int64_t of_empty_start = week;
inline constexpr int64_t without_further_empty_start = hour;  // if no plan came of the last

}  // namespace cleat::lifetime
