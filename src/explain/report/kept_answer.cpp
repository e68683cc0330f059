#include "explain/report/kept_answer.h"

#include <atomic>
#include <memory>

namespace cleat {
namespace {

struct KeptAnswer {
  std::string question;
  Answer answer;
  const KeptAnswer* next = nullptr;
};

constinit std::atomic<const KeptAnswer*> kept_answers{nullptr};

}  // namespace

const Answer* kept_answer(const std::string& question, const std::function<Answer()>& make) {
  std::unique_ptr<KeptAnswer> made;
  for (const KeptAnswer* first = kept_answers;;) {
    for (const KeptAnswer* kept = first; kept != nullptr; kept = kept->next) {
      if (kept->question == question) return &kept->answer;
    }
    if (!made) made = std::make_unique<KeptAnswer>(KeptAnswer{question, make()});
    made->next = first;
    if (kept_answers.compare_exchange_strong(first, made.get())) return &made.release()->answer;
  }
}

}  // namespace cleat
