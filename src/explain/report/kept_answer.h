// A program asks for a report's size and then for its text, perhaps from two threads. The machine
// may change meanwhile, so each question is answered once.
#pragma once

#include <atomic>
#include <functional>
#include <string>

namespace cleat {

struct Answer {
  std::string text;
  size_t usable_devices = 0;
  bool is_incomplete = false;
};

// Has no destructor, so that it can be a global.
class KeptAnswers {
 public:
  // The answer lives until clear().
  const Answer& answer_to(const std::string& question, const std::function<Answer()>& make);
  // Only once no other thread can use it.
  void clear();

 private:
  struct Kept;
  std::atomic<const Kept*> first_{nullptr};
};

}  // namespace cleat
