// clChooseDeviceCLEAT: the first device on offer that the terms match and that works.
//
// It runs start-up, matches the terms against the devices that the program is offered, and has the
// guard test each match in turn, all within one time limit. With "gpu,cpu" and a GPU that computes
// wrongly, the caller gets the CPU, and the report says why. In a program's first call the guard
// has made those tests during start-up (guard/choice.h), and only repeats their results here.
#pragma once

#include "loader/api/opencl.h"
#include "loader/loading/survey.h"

namespace cleat {

struct Choice {
  cl_int code = CL_DEVICE_NOT_FOUND;
  cl_device_id device = nullptr;
  Findings notes{};
  // If the time ran out during start-up, what is known without waiting any longer.
  std::unique_ptr<Survey> cut_short{};
};

Choice choose_device(std::string_view terms, cl_uint time_limit_ms);

}  // namespace cleat
