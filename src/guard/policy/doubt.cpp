#include "guard/policy/doubt.h"

#include "base/archive.h"
#include "guard/policy/lifetimes.h"

namespace cleat {
namespace {

bool needs_kernel(const Doubt& doubt) { return reach_of(doubt) != Reach::listing; }

// Equal for two doubts of which the cache keeps only the later.
std::string kind_and_scope_of(const Doubt& doubt) {
  const DoubtScope* scope = scope_of(doubt);
  std::string text = encode(doubt.index(), needs_kernel(doubt));
  if (scope != nullptr) text += encode(*scope);
  return text;
}

void remove_doubts_like(const Doubt& doubt, Doubts& kept) {
  const std::string wanted = kind_and_scope_of(doubt);
  std::erase_if(kept, [&](const Doubt& other) { return kind_and_scope_of(other) == wanted; });
}

}  // namespace

const DoubtScope* scope_of(const Doubt& doubt) {
  if (const auto* ended = std::get_if<EndedInDriver>(&doubt)) return &ended->scope;
  if (const auto* failed = std::get_if<Failed>(&doubt)) return &failed->scope;
  return nullptr;
}

Reach reach_of(const Doubt& doubt) {
  if (const auto* clash = std::get_if<ClashingLibrary>(&doubt)) return clash->reach;
  if (const auto* ended = std::get_if<EndedInDriver>(&doubt)) return ended->reach;
  if (const auto* failed = std::get_if<Failed>(&doubt)) return failed->reach;
  return is_a<DeviceAskedFor>(doubt) ? Reach::kernel : Reach::listing;
}

Finding note_of(const Doubt& doubt) {
  if (const auto* clash = std::get_if<ClashingLibrary>(&doubt)) return clash->note;
  if (const auto* failed = std::get_if<Failed>(&doubt)) return failed->note;
  const auto* ended = std::get_if<EndedInDriver>(&doubt);
  if (ended != nullptr && !ended->scope.is_for_all_programs()) return cause::died_in_program{};
  return {};
}

bool allows_repair(const Doubt& doubt) {
  if (is_a<DeviceAskedFor>(doubt)) return false;  // the driver may be loaded already
  const auto* failed = std::get_if<Failed>(&doubt);
  return failed == nullptr || failed->may_repair;
}

bool comes_of_own_ending(const Doubt& doubt) {
  const DoubtScope* scope = scope_of(doubt);
  return scope != nullptr && !scope->is_for_all_programs();
}

bool comes_of_two_endings(const Doubt& doubt) {
  if (const auto* ended = std::get_if<EndedInDriver>(&doubt)) return ended->is_second_in_a_row;
  if (const auto* failed = std::get_if<Failed>(&doubt)) return failed->followed_two_endings;
  return false;
}

bool makes_every_death_count(const Doubt& doubt, uint64_t now) {
  constexpr uint64_t nanoseconds = lifetime::without_void_deaths * 1'000'000'000;
  const auto* failed = std::get_if<Failed>(&doubt);
  return comes_of_two_endings(doubt) && (failed == nullptr || now - failed->since < nanoseconds);
}

std::string question_of(const Doubt& doubt) {
  Writer question;
  question(doubt.index(), needs_kernel(doubt));
  if (const auto* ended = std::get_if<EndedInDriver>(&doubt)) question(ended->since);
  if (const auto* failed = std::get_if<Failed>(&doubt)) question(failed->since);
  if (const auto* asked = std::get_if<DeviceAskedFor>(&doubt)) question(*asked);
  return question.take();
}

void add_doubt(Doubts& kept, Doubt doubt) {
  remove_doubts_like(doubt, kept);
  kept.insert(kept.begin(), std::move(doubt));
}

void spend_endings(Doubts& kept, const Doubts& being_tried) {
  for (const auto& doubt : being_tried) {
    if (is_a<EndedInDriver>(doubt)) remove_doubts_like(doubt, kept);
  }
}

}  // namespace cleat
