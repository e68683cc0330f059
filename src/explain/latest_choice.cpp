#include "explain/latest_choice.h"

#include <mutex>
#include <utility>

#include "os/process_lock.h"

namespace cleat {
namespace {

using SharedChoice = std::shared_ptr<LatestChoice>;

constexpr auto without_limit = std::chrono::milliseconds::max();
constinit os::ProcessLock choice_lock;
constinit const SharedChoice* held_choice = nullptr;  // on the heap, as a global has no destructor

}  // namespace

SharedChoice latest_choice() {
  const std::unique_lock lock(choice_lock, without_limit);
  return held_choice != nullptr ? *held_choice : nullptr;
}

void set_latest_choice(Choice choice) {
  auto holder =
      std::make_unique<const SharedChoice>(std::make_shared<LatestChoice>(std::move(choice)));
  const std::unique_lock lock(choice_lock, without_limit);
  holder = std::unique_ptr<const SharedChoice>(std::exchange(held_choice, holder.release()));
}

}  // namespace cleat
