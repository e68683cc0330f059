#include "guard/cache/machine_doubts.h"

#include "base/archive.h"
#include "guard/os/machine_folder.h"

namespace cleat {
namespace {

// A change to what is stored, even to a WatchedFile, needs a new number in this name.
constexpr const char* failures_file = "failed-checks.1";
constexpr size_t largest_failures_file = size_t{8} << 20;

struct StoredFailure {
  void fields(auto& each) { each(library, files, since, was_in_kernel, may_repair); }

  std::string library;
  std::vector<WatchedFile> files;
  uint64_t since = 0;
  bool was_in_kernel = false;
  bool may_repair = false;
};

}  // namespace

Doubts recall_machine_doubts() {
  const auto bytes = os::read_machine_file(failures_file, largest_failures_file);
  std::string checksum;
  std::string body;
  std::vector<StoredFailure> stored;
  if (!bytes || !decode(*bytes, checksum, body) || checksum != digest(body) ||
      !decode(body, stored)) {
    return {};
  }
  Doubts doubts;
  for (auto& failure : stored) {
    doubts.emplace_back(Failed{.scope = {std::move(failure.library), std::move(failure.files)},
                               .reach = failure.was_in_kernel ? Reach::kernel : Reach::listing,
                               .since = failure.since,
                               .may_repair = failure.may_repair});
  }
  return doubts;
}

bool keep_machine_doubts(const Doubts& doubts) {
  std::vector<StoredFailure> stored;
  for (const auto& doubt : doubts) {
    const auto& failed = std::get<Failed>(doubt);
    stored.push_back({failed.scope.library, failed.scope.files, failed.since,
                      failed.reach != Reach::listing, failed.may_repair});
  }
  const std::string body = encode(stored);
  return os::replace_machine_file(failures_file, encode(digest(body), body));
}

}  // namespace cleat
