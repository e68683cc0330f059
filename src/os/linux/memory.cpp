#include "os/memory.h"

#include <unwind.h>

#include <algorithm>

#include "os/compiler.h"
#include "os/linux/descriptor.h"
#include "os/linux/mappings.h"

namespace cleat::os {
namespace {

// This reads past a short table's end on purpose, and so must not become a call of memcpy.
CLEAT_UNSANITIZED size_t copy_bytes(const void* from, void* to, size_t size) {
  for (size_t at = 0; at < size; ++at) {
    static_cast<char*>(to)[at] = static_cast<const volatile char*>(from)[at];
  }
  return size;
}

// The kernel does the reading, so nothing crashes and Valgrind sees no read past a block's end.
std::optional<size_t> read_through_kernel(const void* from, void* to, size_t size) {
  const Descriptor memory = Descriptor::for_reading("/proc/self/mem");
  const auto read_at = [&](const void* address, size_t length) {
    const auto offset = static_cast<off_t>(reinterpret_cast<uintptr_t>(address));
    return lseek(memory.get(), offset, SEEK_SET) == offset ? read_up_to(memory.get(), length) : "";
  };
  // An emulator may show its own addresses there.
  constexpr std::string_view own_text = "Cleat's own";
  if (!memory || read_at(own_text.data(), own_text.size()) != own_text) return std::nullopt;
  return read_at(from, size).copy(static_cast<char*>(to), size);
}

}  // namespace

std::optional<Mapping> mapping_at(const void* address) {
  const Strings lines = split_list(read_kernel_file("/proc/self/maps"), '\n');
  for (const auto& line : lines) {
    char* rest = nullptr;
    Range range{strtoul(line.c_str(), &rest, 16)};
    if (*rest == '-') range.end = strtoul(rest + 1, &rest, 16);
    if (!range.holds(address)) continue;
    return Mapping{range, trim(rest).find('x') == 2,
                   line.substr(std::min(line.find('/'), line.size()))};
  }
  return lines.empty() ? std::nullopt : std::optional(Mapping());
}

std::optional<Range> code_around(const void* address) {
  if (const auto known = known_memory_around(address, Access::execute)) return known;
  const auto mapping = mapping_at(address);
  if (!mapping) return std::nullopt;
  return mapping->is_executable ? mapping->range : Range{};
}

size_t read_memory(const void* from, void* to, size_t size, size_t presumed) {
  if (const auto known = known_memory_around(from, Access::read)) {
    const size_t left = known->holds(from) ? known->end - reinterpret_cast<uintptr_t>(from) : 0;
    return copy_bytes(from, to, std::min(size, left));
  }
  const auto count = read_through_kernel(from, to, size);
  return count ? *count : copy_bytes(from, to, presumed);
}

std::vector<const void*> call_stack() {
  // Not backtrace(), which loads a library.
  std::vector<const void*> stack;
  stack.reserve(128);
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& found = *static_cast<std::vector<const void*>*>(data);
        found.push_back(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));
        return found.size() < found.capacity() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

}  // namespace cleat::os
