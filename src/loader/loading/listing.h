// Which platforms a program gets, and which drivers must be asked for their devices to settle that.
//
// Asking starts a driver's threads, and a worker that the program forks afterwards hangs. So
// listing platforms asks only where ocl-icd would, to sort two or more, or where a rule or a
// variable of the user's needs the answer. PoCL beside Mesa's empty platform is asked. PoCL beside
// a driver that has no platform is not.
#pragma once

#include "loader/loading/survey.h"

namespace cleat {

// For each driver, once all are loaded: whether its devices are to be counted.
std::vector<bool> drivers_to_count(const Survey& survey);

// Once they have been counted.
PlatformOrder final_order(Survey& survey);

}  // namespace cleat
