// A program asks for a report's size and then for its text, perhaps from two threads. The machine
// may change meanwhile, so each question is answered once.
#pragma once

#include <functional>
#include <string>

namespace cleat {

struct Answer {
  std::string text;
  size_t usable_devices = 0;
  bool is_incomplete = false;
};

// Never null, and lives for good.
const Answer* kept_answer(const std::string& question, const std::function<Answer()>& make);

}  // namespace cleat
