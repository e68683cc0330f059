#include "loader/dispatch/vetting.h"

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "loader/dispatch/fallbacks.h"
#include "loader/dispatch/routes.h"
#include "loader/linker/binary.h"
#include "os/exceptions.h"
#include "os/files.h"
#include "os/memory.h"
#include "os/path.h"

namespace cleat {
namespace {

// Remembers the last answer, since a table's functions lie together.
class CodeTest {
 public:
  explicit CodeTest(os::Range known = {}, bool is_late = false) : code_(known), is_late_(is_late) {}
  bool is_late() const { return is_late_; }

  // `if_unknown` is for an address outside every library, where the kernel is not asked.
  bool operator()(const void* address, bool if_unknown = true) {
    if (address == nullptr) return false;
    if (code_.holds(address)) return true;
    const auto found =
        is_late_ ? os::known_memory_around(address, os::Access::execute) : os::code_around(address);
    if (found && found->holds(address)) code_ = *found;
    return found ? found->holds(address) : if_unknown;
  }

 private:
  os::Range code_;
  bool is_late_;
};

bool is_inside(const TableOwner& owner, const void* address) {
  return std::any_of(owner.modules.begin(), owner.modules.end(),
                     [&](const os::Range& range) { return range.holds(address); });
}

bool is_in_a_loader(const void* address, bool is_late) {
  const auto module = os::module_at(address);
  if (!module) return false;
  return module->range.holds(entry_point(0)) ||
         (!is_late && names_any_loader(module->soname) && is_icd_loader(module->path));
}

// A driver that names its functions after the API has them bound to the first definition in the
// process: a loader's, or that of a tool which calls the loader.
void* own_function(size_t index, void* found, const TableOwner& owner, bool is_late) {
  if (is_inside(owner, found)) return found;
  if (!is_in_a_loader(found, is_late) && found != os::first_export(name_of[index])) return found;
  if (owner.library.handle == nullptr) return nullptr;
  return if_driver_code(os::export_of(owner.library, name_of[index]), owner, is_late);
}

// Returns how many slots hold what a table holds, judging whole blocks past the declared end.
size_t inferred_length(const RawTable& raw, size_t declared_end, CodeTest& is_code) {
  size_t length = 0;
  for (size_t index = 0; index < raw.readable; ++index) {
    if (raw.slots[index] != nullptr && !is_code(raw.slots[index], index < declared_end)) break;
    if (index + 1 == slot::count || block_of[index + 1] != block_of[index]) length = index + 1;
  }
  return std::max(length, declared_end);
}

Table* complete(const Slots& found, size_t length, const TableOwner& owner, CodeTest& is_code) {
  auto table = std::make_unique<Table>();
  table->owner = &owner;
  table->slots = routes_to_drivers();
  for (size_t index = 0; index < length; ++index) {
    void* function = is_code(found[index])
                         ? own_function(index, found[index], owner, is_code.is_late())
                         : nullptr;
    if (function == nullptr) continue;
    table->slots[index] = function;
    table->source[index] = SlotSource::native;
  }
  if (!owner.strict) add_fallbacks(*table);
  return table.release();
}

Table* new_forwarding_table() {
  auto* table = new Table{routes_by_dispatch_data()};
  table->forwards = true;
  return table;
}

const TableOwner* owner_of(const RawTable& raw) {
  const TableOwner* best = nullptr;
  for (const auto& bucket : table_buckets) {
    for (const Table* table = bucket.load(); table != nullptr; table = table->next) {
      const TableOwner* owner = table->owner;
      if (owner == nullptr || (best != nullptr && best->declared >= owner->declared)) continue;
      // Only the 1.0 core is sure to be part of the table.
      if (std::any_of(raw.slots.begin(), raw.slots.begin() + end_of(Block::v1_0),
                      [&](const void* function) { return is_inside(*owner, function); })) {
        best = owner;
      }
    }
  }
  return best;
}

}  // namespace

size_t end_of(Block block) {
  return slot::count - static_cast<size_t>(std::find(block_of.rbegin(), block_of.rend(), block) -
                                           block_of.rbegin());
}

void RawTable::read(size_t presumed) {
  readable = os::read_memory(address, slots.data(), sizeof slots, presumed * sizeof(void*)) /
             sizeof(void*);
  std::fill(slots.begin() + readable, slots.end(), nullptr);
}

int RawTable::icd2_tags() const {
  const auto tagged = [&](size_t index) {
    return reinterpret_cast<uintptr_t>(slots[index]) == icd2_tag ? 1 : 0;
  };
  return tagged(slot::clGetPlatformIDs) + tagged(slot::clUnloadCompiler);
}

Block declared_version(std::string_view text) {
  text = trim(text);
  if (!text.starts_with("OpenCL")) return Block::v1_0;
  text = trim(text.substr(6));
  const Strings parts = split(text.substr(0, text.find_first_not_of(".0123456789")), '.');
  if (parts.size() < 2) return Block::v1_0;
  const std::pair version(parse_number(parts[0]).value_or(0), parse_number(parts[1]).value_or(0));
  constexpr std::array<std::pair<uint64_t, uint64_t>, 7> later_versions = {
      {{1, 1}, {1, 2}, {2, 0}, {2, 1}, {2, 2}, {3, 0}, {3, 1}}};
  return static_cast<Block>(std::count_if(later_versions.begin(), later_versions.end(),
                                          [&](const auto& known) { return known <= version; }));
}

void* if_driver_code(void* function, const TableOwner& owner, bool is_late) {
  if (!CodeTest(owner.known_code, is_late)(function)) return nullptr;
  return is_inside(owner, function) || !is_in_a_loader(function, is_late) ? function : nullptr;
}

bool names_registrations(const std::string& file) {
#ifdef __SANITIZE_ADDRESS__
  constexpr uint64_t largest_loader = uint64_t{128} << 20;  // such a build must know itself
#else
  constexpr uint64_t largest_loader = uint64_t{32} << 20;
#endif
  const os::File opened(file);
  if (opened.size() > largest_loader) return false;
  const std::string bytes = opened.read(0, static_cast<size_t>(opened.size()));
  return contains(bytes, "OpenCL/vendors") || contains(bytes, "OpenCL\\Vendors");
}

bool is_icd_loader(const std::string& library) {
  const auto lists_entries = [](const Symbol& import) {
    return std::ranges::any_of(std::array{"opendir", "scandir", "RegEnumValue"},
                               [&](const char* name) { return import.name.starts_with(name); });
  };
  return names_any_loader(read_binary(library, Detail::linking)->soname) &&
         std::ranges::any_of(read_binary(library, Detail::symbols)->imports, lists_entries) &&
         names_registrations(library);
}

Table* vet_table(const RawTable& raw, const TableOwner& owner) {
  CodeTest is_code(owner.known_code, raw.is_late);
  const size_t declared_end = end_of(owner.declared);
  const size_t length = owner.strict ? declared_end : inferred_length(raw, declared_end, is_code);
  return complete(raw.slots, length, owner, is_code);
}

const Table* build_icd2_table(IcdGetFunctionAddress get_function, const TableOwner& owner) {
  const size_t length = owner.strict ? end_of(owner.declared) : slot::count;
  Slots found{};
  for (size_t index = 0; index < length; ++index) {
    found[index] = os::call_foreign(get_function, owner.platform, name_of[index]);
  }
  CodeTest is_code(owner.known_code);
  Table* table = complete(found, length, owner, is_code);
  return register_table(table, &table->slots);
}

void register_icd2_objects(const RawTable& raw, const Table* only) {
  if (only == nullptr && find_table(raw.address) != nullptr) return;
  if (only == nullptr) {
    register_table(new_forwarding_table(), raw.address);
    return;
  }
  auto* table = new Table{only->slots};
  table->source = only->source;
  table->sub_device_calls = only->sub_device_calls;
  table->owner = only->owner;
  register_table(table, raw.address);
}

Table* vet_unannounced_table(const RawTable& raw) {
  if (raw.icd2_tags() == 2) return new_forwarding_table();
  if (const TableOwner* owner = owner_of(raw)) return vet_table(raw, *owner);
  // An object of a driver that another loader in the process brought in.
  CodeTest is_code({}, true);
  const auto* core_end = raw.slots.data() + end_of(Block::v1_0);
  const auto* function = std::find_if(raw.slots.data(), core_end, std::ref(is_code));
  if (function == core_end) return nullptr;
  auto* stranger = new TableOwner;
  if (const auto module = os::module_at(*function)) stranger->name = file_name(module->path);
  return vet_table(raw, *stranger);
}

}  // namespace cleat
