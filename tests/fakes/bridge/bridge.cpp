// A Windows driver, for Wine on x86-64, whose work is done by the Linux driver that `host` in its
// configuration names.
//
// The two systems pass arguments in different registers. Every argument of OpenCL's is an integer
// or a pointer, so one kind of stub converts any call. The bridge puts such stubs into the real
// driver's dispatch table, and then hands out that driver's own objects.
#include <array>
#include <atomic>
#include <utility>

#include "clients/imports.h"
#include "fakes/bridge/host_calls.h"
#include "fakes/config.h"

namespace bridge {
namespace {

namespace slot = cleat::slot;
using Word = intptr_t;
using Arguments = std::array<Word, 14>;  // as many as clEnqueueReadBufferRect has

constexpr uintptr_t host_page = 4096;
constexpr size_t most_functions = 400;

// Each stub's function, and those whose arguments or results need care.
std::array<std::atomic<void*>, most_functions> functions;
std::array<void*, 3> look_ups{};
void* create_context = nullptr;
void* create_context_from_type = nullptr;

void* stub_for(void* function);

Word call_host(void* function, const Arguments& a) {
  using Function = Word(BRIDGE_HOST_ABI*)(Word, Word, Word, Word, Word, Word, Word, Word, Word,
                                          Word, Word, Word, Word, Word);
  return reinterpret_cast<Function>(function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                              a[9], a[10], a[11], a[12], a[13]);
}

Word forward(void* function, Arguments arguments) {
  // A context's callback would come on a thread that Wine does not know.
  if (function == create_context) arguments[3] = arguments[4] = 0;
  if (function == create_context_from_type) arguments[2] = arguments[3] = 0;
  const Word result = call_host(function, arguments);
  for (const void* look_up : look_ups) {
    if (function == look_up) {
      return reinterpret_cast<Word>(stub_for(reinterpret_cast<void*>(result)));
    }
  }
  return result;
}

template <size_t Number, class... Words>
Word stub(Words... words) {
  return forward(functions[Number], {words...});
}

template <size_t... Numbers>
std::array<void*, most_functions> make_stubs(std::index_sequence<Numbers...> /*unused*/) {
  return {reinterpret_cast<void*>(stub<Numbers, Word, Word, Word, Word, Word, Word, Word, Word,
                                       Word, Word, Word, Word, Word, Word>)...};
}

const auto stubs = make_stubs(std::make_index_sequence<most_functions>());

void* stub_for(void* function) {
  if (function == nullptr) return nullptr;
  for (size_t number = 0;; ++number) {
    void* held = nullptr;
    if (functions.at(number).compare_exchange_strong(held, function) || held == function) {
      return stubs[number];
    }
  }
}

void* page_of(const void* address) {
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) / host_page * host_page);
}

// Cleat asks before it reads a table, and Wine does not count Linux's memory as committed.
SIZE_T WINAPI query_with_host_memory(const void* address, MEMORY_BASIC_INFORMATION* memory,
                                     SIZE_T size) {
  constexpr int without_waiting = 1;
  const SIZE_T result = VirtualQuery(address, memory, size);
  const bool is_wines = result != 0 && memory->State == MEM_COMMIT;
  if (is_wines || page_of(address) == nullptr ||
      host_calls()->synchronize(page_of(address), host_page, without_waiting) != 0) {
    return result;
  }
  *memory = {};
  memory->BaseAddress = page_of(address);
  memory->RegionSize = host_page;
  memory->State = MEM_COMMIT;
  memory->Protect = PAGE_READWRITE;
  return size;
}

void put_stubs_into(void** table) {
  constexpr int read_and_write = 3;
  constexpr size_t slots = slot::clSetContextDestructorCallback + 1;  // those of OpenCL 3.0
  host_calls()->protect(
      page_of(table),
      reinterpret_cast<uintptr_t>(table + slots) - reinterpret_cast<uintptr_t>(page_of(table)),
      read_and_write);
  create_context = table[slot::clCreateContext];
  create_context_from_type = table[slot::clCreateContextFromType];
  look_ups[1] = table[slot::clGetExtensionFunctionAddressForPlatform];
  for (size_t index = 0; index < slots; ++index) {
    const bool is_icd2_tag = reinterpret_cast<uintptr_t>(table[index]) >> 56 != 0;
    if (!is_icd2_tag) table[index] = stub_for(table[index]);
  }
}

// Returns the driver's clGetExtensionFunctionAddress.
void* open_host_driver() {
  constexpr int bind_now = 2;
  test_system::replace_import("VirtualQuery", reinterpret_cast<void*>(query_with_host_memory));
  void* library = host_calls()->open_library(fake::config().text("host").c_str(), bind_now);
  if (library == nullptr) return nullptr;
  void* look_up = look_ups[0] = host_calls()->find_symbol(library, "clGetExtensionFunctionAddress");
  const auto function_named = [&](const char* name) {
    return reinterpret_cast<void*>(call_host(look_up, {reinterpret_cast<Word>(name)}));
  };
  look_ups[2] = function_named("clIcdGetFunctionAddressForPlatformKHR");
  void*** platform = nullptr;
  call_host(function_named("clIcdGetPlatformIDsKHR"), {1, reinterpret_cast<Word>(&platform)});
  if (platform != nullptr) put_stubs_into(*platform);
  return look_up;
}

}  // namespace
}  // namespace bridge

TEST_EXPORT void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  static void* const look_up = bridge::open_host_driver();
  if (look_up == nullptr) return nullptr;
  return reinterpret_cast<void*>(bridge::forward(look_up, {reinterpret_cast<bridge::Word>(name)}));
}
