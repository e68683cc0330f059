#include "explain/report/kept_answer.h"

#include <memory>
#include <utility>

namespace cleat {

struct KeptAnswers::Kept {
  std::string question;
  Answer answer;
  const Kept* next = nullptr;
};

const Answer& KeptAnswers::answer_to(const std::string& question,
                                     const std::function<Answer()>& make) {
  std::unique_ptr<Kept> made;
  for (const Kept* first = first_;;) {
    for (const Kept* kept = first; kept != nullptr; kept = kept->next) {
      if (kept->question == question) return kept->answer;
    }
    if (!made) made = std::make_unique<Kept>(Kept{question, make()});
    made->next = first;
    if (first_.compare_exchange_strong(first, made.get())) return made.release()->answer;
  }
}

void KeptAnswers::clear() {
  for (const Kept* kept = first_.exchange(nullptr); kept != nullptr;) {
    delete std::exchange(kept, kept->next);
  }
}

}  // namespace cleat
