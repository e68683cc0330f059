// Which platforms a program gets, and which drivers must be asked for their devices to settle that.
#pragma once

#include "loader/loading/survey.h"

namespace cleat {

// For each driver, once all are loaded: whether its devices are to be counted.
std::vector<bool> drivers_to_count(const Survey& survey);

// Once they have been counted.
PlatformOrder final_order(Survey& survey);

}  // namespace cleat
