// The one fake driver. It "runs" only the kernel that Cleat's check and the test clients use.
// Its configuration (config.h) decides the rest; faults.h has the keys for misbehaviour.
//
//   name, vendor, version, extensions, suffix, device, driver_version, device_extensions
//                                    what it answers
//   numbered, uuid, pci, unified     device N ends its name in N, and adds N to these two numbers
//   platforms, gpus, cpus, accelerators, customs, null_platform, error  what it lists
//   length, tail (garbage, zeros, vtable), storage (bss, heap)          its table, by default
//                                                                       before an unmapped page
//   holes, junk, traps           slots that hold NULL, data, or code that aborts
//   no_table, table_per_type, table_per_context, icd2 (or icd2=one_tag)
//   named, unnamed               functions that it gives, or refuses, by name
//   compiler                         a library without which it offers no platform
//   build_compiler, build_log    one without which its builds fail, and what it says of a build
//   variable, must_list          it lists no device unless that variable has that text
//   sibling, sibling_in          a library that it opens at that step
//   stacked                      its devices exist only if another platform has one (stacked.h)
//   journal_calls, journal_source, chatter, mark, wrong_result, build_error, out_of_order,
//   sub_devices, idle
#include <algorithm>
#include <array>
#include <deque>

#include "fakes/faults.h"
#include "fakes/objects.h"
#include "fakes/stacked.h"

#ifdef FAKE_NEEDS_HELPER
extern "C" {
extern int helper_data;
int helper_at_once();
int helper_in_build();
}
#endif

namespace fake {
namespace {

namespace slot = cleat::slot;
using cleat::address_of;

struct Platform {
  std::array<Object, kind_names.size()> objects;
  std::vector<Object> devices;
};

// A context with a table of its own. A released one is used again, as malloc would have it.
struct OwnContext {
  Object object;
  cleat::Slots table;
};

struct State {
  std::vector<Platform> platforms;
  std::deque<OwnContext> contexts;
  std::array<cl_uint, 64> buffer{};
  bool journals_calls = config().has("journal_calls");
  bool computes = !config().has("idle");
};

State* state = nullptr;

size_t platform_of(const void* handle) { return static_cast<const Object*>(handle)->platform; }

template <class Handle>
Handle object_in(size_t platform) {
  return reinterpret_cast<Handle>(&state->platforms[platform].objects[kind_of<Handle>()]);
}

// Opens a library that lies beside this one, by its bare name.
void use_sibling(const std::string& step) {
  if (config().text("sibling_in") != step) return;
  void* library = test_system::open_library(config().text("sibling"));
  const auto function = reinterpret_cast<int (*)()>(
      library != nullptr ? test_system::find_symbol(library, "helper_at_once") : nullptr);
  config().journal("sibling " + std::to_string(function()));  // crashes if it was not found
}

cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                     size_t* size_ret) {
  if (name == CL_PLATFORM_EXTENSIONS) reach("extensions");
  reach("platform_info");
  const size_t index = platform_of(platform);
  const auto text = [&](const std::string& answer_text) {
    return answer(answer_text, size, value, size_ret);
  };
  switch (name) {
    case CL_PLATFORM_NAME:
      return text(config().text("name") + (index == 0 ? "" : std::to_string(index)));
    case CL_PLATFORM_VENDOR:
      return text(config().text("vendor", "Fakes"));
    case CL_PLATFORM_VERSION:
      return text(config().text("version", "OpenCL 3.1 fake"));
    case CL_PLATFORM_EXTENSIONS:
      return text(config().text("extensions", "cl_khr_fp64 cl_khr_icd"));
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return text(config().text("suffix", "FAKE"));
    default:
      return CL_SUCCESS;
  }
}

cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                  cl_device_id* devices, cl_uint* count) {
  reach("device_ids");
  if (type == 0) return CL_INVALID_DEVICE_TYPE;
  if (config().has("variable")) {
    const char* value = std::getenv(config().text("variable").c_str());
    lost_its_devices =
        value == nullptr || std::strstr(value, config().text("must_list").c_str()) == nullptr;
  }
  if (config().has("stacked")) lost_its_devices = !can_use_a_platform_other_than(platform);
  cl_uint found = 0;
  for (auto& device : state->platforms[platform_of(platform)].devices) {
    if ((device.type & type) == 0 || lost_its_devices) continue;
    if (device.type == CL_DEVICE_TYPE_CUSTOM && type == CL_DEVICE_TYPE_ALL) continue;
    if (is_real(devices) && found < capacity) {
      devices[found] = reinterpret_cast<cl_device_id>(&device);
    }
    ++found;
  }
  if (is_real(count)) *count = found;
  return found == 0 ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

constexpr cl_device_info uuid_query = 0x106A;
constexpr cl_device_info pci_query = 0x410F;

cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value,
                   size_t* size_ret) {
  const auto text = [&](const std::string& answer_text) {
    return answer(answer_text, size, value, size_ret);
  };
  if (name == CL_DEVICE_NAME) reach("device_info");
  if (const auto step = "query " + std::to_string(name); config().text("fault_in") == step) {
    reach(step);
  }
  const void* related = object_in<cl_platform_id>(platform_of(device));
  const auto number = static_cast<cl_uint>(reinterpret_cast<Object*>(device)->number);
  const auto numbers = [&](const std::array<cl_uint, 4>& words, size_t count) {
    return answer(words.data(), count * sizeof(cl_uint), size, value, size_ret);
  };
  switch (name) {
    case CL_DEVICE_NAME:
      if (config().has("numbered")) return text(config().text("name") + std::to_string(number));
      return text(config().text("device", config().text("name") + " device"));
    case CL_DEVICE_EXTENSIONS:
      return text(std::string(config().has("uuid") ? "cl_khr_device_uuid " : "") +
                  (config().has("pci") ? "cl_khr_pci_bus_info " : "") +
                  config().text("device_extensions"));
    case uuid_query:
      return numbers({static_cast<cl_uint>(config().number("uuid")) + number, 0, 0, 0}, 4);
    case pci_query:
      return numbers({0, static_cast<cl_uint>(config().number("pci")) + number, 0, 0}, 4);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return numbers({static_cast<cl_uint>(config().number("unified"))}, 1);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return numbers({0, 2}, 2);
    case CL_DEVICE_VENDOR:
      return text(config().text("vendor", "Fakes"));
    case CL_DEVICE_VERSION:
      return text(config().text("version", "OpenCL 3.1 fake"));
    case CL_DRIVER_VERSION:
      return text(config().text("driver_version", "1.0"));
    case CL_DEVICE_TYPE:
      return answer(&reinterpret_cast<Object*>(device)->type, sizeof(cl_device_type), size, value,
                    size_ret);
    case CL_DEVICE_PARENT_DEVICE_EXT:
      related =
          config().has("sub_devices") ? object_in<cl_device_id>(platform_of(device)) : nullptr;
      [[fallthrough]];
    case CL_DEVICE_PLATFORM:
      return answer(&related, sizeof related, size, value, size_ret);
    default:
      return CL_SUCCESS;
  }
}

bool is_spared(const cl_device_id* device) {
  return config().has("fault_on_gpu") &&
         reinterpret_cast<Object*>(*device)->type != CL_DEVICE_TYPE_GPU;
}

cl_int build_program(const cl_device_id* devices) {
  if (is_spared(devices)) return CL_SUCCESS;
  use_sibling("build");
#ifdef FAKE_NEEDS_HELPER
  config().journal("helper_in_build " + std::to_string(helper_in_build()));
#endif
  reach("build");
  if (config().has("build_compiler") &&
      test_system::open_library(config().text("build_compiler")) == nullptr) {
    return CL_BUILD_PROGRAM_FAILURE;
  }
  return config().number("build_error");
}

// Every device can share, and the first is the current one.
cl_int gl_context_info(const cl_context_properties* properties, cl_gl_context_info name,
                       size_t size, void* value, size_t* size_ret) {
  if (name != CL_DEVICES_FOR_GL_CONTEXT_KHR && name != CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR) {
    return CL_SUCCESS;
  }
  std::vector<void*> devices;
  for (auto& device :
       state->platforms[platform_of(reinterpret_cast<void*>(properties[1]))].devices) {
    if (devices.empty() || name == CL_DEVICES_FOR_GL_CONTEXT_KHR) devices.push_back(&device);
  }
  return answer(devices.data(), devices.size() * sizeof(void*), size, value, size_ret);
}

void run_kernel() {
  for (cl_uint index = 0; index < state->buffer.size(); ++index) {
    state->buffer[index] =
        state->buffer[index] * 3 + index + (config().has("wrong_result") ? 1 : 0);
  }
}

void* function_named(const std::string& name);

// Writes the journal, and has the fault that is set for that step.
template <size_t Slot, class Arguments>
void note_creation(const Arguments& arguments) {
  if constexpr (Slot == slot::clCreateContext) {
    std::string line = "context of";
    for (cl_uint at = 0; config().has("numbered") && at < std::get<1>(arguments); ++at) {
      line += " " + std::to_string(reinterpret_cast<Object*>(std::get<2>(arguments)[at])->number);
    }
    if (config().has("numbered")) config().journal(line);
    if (config().text("fault_in") == "context" && !is_spared(std::get<2>(arguments))) {
      reach("context");
    }
  }
  if constexpr (Slot == slot::clCreateCommandQueue ||
                Slot == slot::clCreateCommandQueueWithProperties) {
    if (config().text("fault_in") == "queue" && !is_spared(&std::get<1>(arguments))) reach("queue");
  }
  if constexpr (Slot == slot::clCreateProgramWithSource) {
    if (config().has("journal_source")) {
      config().journal(std::string("source ") + *std::get<2>(arguments));
    }
  }
}

// As much of queues and buffers as the test kernel and the fallbacks need.
template <size_t Slot, class Arguments>
void compute(const Arguments& arguments) {
  if constexpr (Slot == slot::clEnqueueNDRangeKernel) {
    if (state->computes) run_kernel();
  }
  if constexpr (Slot == slot::clCreateBuffer) {
    if (is_real(std::get<3>(arguments))) {
      std::memcpy(state->buffer.data(), std::get<3>(arguments), sizeof state->buffer);
    }
  }
  if constexpr (Slot == slot::clEnqueueReadBuffer) {
    if (is_real(std::get<5>(arguments))) {
      std::memcpy(std::get<5>(arguments), state->buffer.data(), sizeof state->buffer);
    }
  }
  if constexpr (Slot == slot::clGetCommandQueueInfo) {
    if (is_real(std::get<3>(arguments))) {
      *static_cast<cl_ulong*>(std::get<3>(arguments)) = config().has("out_of_order") ? 1 : 0;
    }
  }
  if constexpr (Slot == slot::clEnqueueMarker) {
    if (is_real(std::get<1>(arguments))) {
      *std::get<1>(arguments) = object_in<cl_event>(platform_of(std::get<0>(arguments)));
    }
  }
}

// What the slot does besides being journalled. The result is its error code.
template <size_t Slot, class Arguments>
cl_int act(const Arguments& arguments) {
  if constexpr (Slot == slot::clGetPlatformInfo) return std::apply(platform_info, arguments);
  if constexpr (Slot == slot::clGetDeviceIDs) return std::apply(device_ids, arguments);
  if constexpr (Slot == slot::clGetDeviceInfo) return std::apply(device_info, arguments);
  if constexpr (Slot == slot::clGetGLContextInfoKHR) return std::apply(gl_context_info, arguments);
  if constexpr (Slot == slot::clGetDeviceIDsFromD3D10KHR ||
                Slot == slot::clGetDeviceIDsFromD3D11KHR ||
                Slot == slot::clGetDeviceIDsFromDX9MediaAdapterKHR) {
    constexpr size_t last = std::tuple_size_v<Arguments> - 1;
    if (!config().has("numbered")) return CL_SUCCESS;
    return device_ids(std::get<0>(arguments), CL_DEVICE_TYPE_ALL, std::get<last - 2>(arguments),
                      std::get<last - 1>(arguments), std::get<last>(arguments));
  }
  if constexpr (Slot == slot::clBuildProgram) return build_program(std::get<2>(arguments));
  if constexpr (Slot == slot::clGetProgramBuildInfo) {
    if (config().has("build_log")) {
      return answer(config().text("build_log"), std::get<3>(arguments), std::get<4>(arguments),
                    std::get<5>(arguments));
    }
  }
  if constexpr (Slot == slot::clCreateContextFromType) {
    if (std::get<0>(arguments) == nullptr && config().has("needs_platform_property")) {
      return CL_INVALID_PLATFORM;
    }
  }
  note_creation<Slot>(arguments);
  compute<Slot>(arguments);
  return CL_SUCCESS;
}

template <class First, class... Rest>
size_t platform_in_call(First first, Rest... /*rest*/) {
  if constexpr (is_handle<First>) {
    return platform_of(first);
  } else if constexpr (std::is_same_v<First, const cl_context_properties*>) {
    return first != nullptr && *first == CL_CONTEXT_PLATFORM
               ? platform_of(reinterpret_cast<void*>(first[1]))
               : 0;
  } else {
    return 0;
  }
}

template <size_t Slot, class = cleat::Function<Slot>>
struct Call;

template <size_t Slot, class Return, class... Arguments>
struct Call<Slot, Return(CL_API_CALL*)(Arguments...)> {
  static Return CL_API_CALL make(Arguments... arguments) {
    if (state->journals_calls) {
      std::string line = cleat::name_of[Slot];
      ((line += " " + argument_text<Slot>(arguments)), ...);
      config().journal(line);
    }
    const std::tuple all(arguments...);
    [[maybe_unused]] const cl_int code = act<Slot>(all);
    if constexpr (std::is_same_v<Return, cl_int>) {
      return code;
    } else if constexpr (is_handle<Return>) {
      if (cl_int* error = std::get<sizeof...(Arguments) - 1>(all); is_real(error)) *error = code;
      return code == CL_SUCCESS ? object_in<Return>(platform_in_call(arguments...)) : nullptr;
    } else if constexpr (Slot == slot::clGetExtensionFunctionAddress ||
                         Slot == slot::clGetExtensionFunctionAddressForPlatform) {
      return function_named(std::get<const char*>(all));
    } else if constexpr (std::is_pointer_v<Return>) {
      return state->buffer.data();
    }
  }
};

cleat::Slots every_function() {
  return []<size_t... Slot>(std::index_sequence<Slot...>) {
    return cleat::Slots{address_of(&Call<Slot>::make)...};
  }
  (cleat::EverySlot());
}

cl_int CL_API_CALL not_a_slot() {
  config().journal("called past the table");
  std::abort();
}

cl_int CL_API_CALL finish_for_this_type(cl_command_queue /*queue*/) { return 77; }

OwnContext* released_context = nullptr;

template <cl_int Answer>
cl_int CL_API_CALL retain_own_context(cl_context /*context*/) {
  return Answer;
}

cl_int CL_API_CALL release_own_context(cl_context context) {
  released_context = reinterpret_cast<OwnContext*>(context);
  return CL_SUCCESS;
}

// clRetainContext gives the type. A CPU's context is of an older kind, with a shorter table.
cl_context CL_API_CALL create_own_context(const cl_context_properties* /*properties*/,
                                          cl_device_type type,
                                          cleat::ContextErrorCallback /*notify*/,
                                          void* /*user_data*/, cl_int* /*error*/) {
  OwnContext* context = std::exchange(released_context, nullptr);
  if (context == nullptr) context = &state->contexts.emplace_back();
  *context = {{context->table.data()}, every_function()};
  const bool cpu = type == CL_DEVICE_TYPE_CPU;
  context->table[slot::clRetainContext] =
      cpu ? address_of(retain_own_context<2>) : address_of(retain_own_context<4>);
  context->table[slot::clReleaseContext] = address_of(release_own_context);
  if (cpu) std::fill(&context->table[slot::clCreateSubDevices], context->table.end(), &state);
  return reinterpret_cast<cl_context>(context);
}

}  // namespace
}  // namespace fake

#ifdef FAKE_USES_API_NAMES
// As in Oclgrind: the table holds these by name, so the dynamic linker binds them to the loader's.
TEST_EXPORT cl_int CL_API_CALL clFinish(cl_command_queue /*queue*/) { return 55; }
TEST_EXPORT cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform, cl_platform_info name,
                                                 size_t size, void* value, size_t* size_ret) {
  return fake::platform_info(platform, name, size, value, size_ret);
}
#endif

namespace fake {
namespace {

// What follows the table in memory.
std::vector<void*> tail_words() {
  const std::string tail = config().text("tail");
  std::vector<void*> words(tail.empty() ? 0 : cleat::name_of.size());
  for (size_t index = 0; index < words.size(); ++index) {
    if (tail == "garbage") {
      words[index] = index % 2 == 0 ? &state : reinterpret_cast<void*>(0x12345 * (index + 1));
    }
    // Offset to top, type information, then virtual functions.
    if (tail == "vtable" && index > 0) words[index] = index == 1 ? &state : address_of(not_a_slot);
  }
  return words;
}

void** make_table() {
  const cleat::Slots functions = every_function();
  std::vector<void*> words(functions.begin(),
                           functions.begin() + config().number("length", slot::count));
  for (size_t index = 0; index < words.size(); ++index) {
    if (config().lists("holes", cleat::name_of[index]) || config().has("icd2")) {
      words[index] = nullptr;
    }
    if (config().lists("junk", cleat::name_of[index])) words[index] = &state;
    if (config().lists("traps", cleat::name_of[index])) words[index] = address_of(not_a_slot);
  }
  if (config().has("table_per_context")) {
    words[slot::clCreateContextFromType] = address_of(create_own_context);
  }
#ifdef FAKE_USES_API_NAMES
  words[slot::clFinish] = address_of(&::clFinish);
  words[slot::clGetPlatformInfo] = address_of(&::clGetPlatformInfo);
  words[slot::clFlush] = address_of(&::clFlush);  // which only the loader defines
#endif
  if (config().has("icd2")) words[0] = reinterpret_cast<void*>(cleat::icd2_tag);
  if (config().has("icd2") && config().text("icd2") != "one_tag") words[31] = words[0];
  for (void* word : tail_words()) words.push_back(word);

  static std::array<void*, 2 * slot::count> in_bss;
  void** table = reinterpret_cast<void**>(test_system::memory_before_a_gap()) - words.size();
  if (config().text("storage") == "bss") table = in_bss.data();
  if (config().text("storage") == "heap") table = new void*[words.size()];
  std::copy(words.begin(), words.end(), table);
  return table;
}

void make_platforms() {
  void** table = config().has("no_table") ? nullptr : make_table();
  state->platforms.resize(static_cast<size_t>(config().number("platforms", 1)));
  for (size_t index = 0; index < state->platforms.size(); ++index) {
    Platform& platform = state->platforms[index];
    for (auto& object : platform.objects) {
      object = {config().has("table_per_type") ? make_table() : table, nullptr, index};
    }
    if (config().has("table_per_type")) {
      platform.objects[kind_of<cl_command_queue>()].table[slot::clFinish] =
          address_of(finish_for_this_type);
    }
    const auto add_devices = [&](int count, cl_device_type type) {
      for (; count > 0; --count) {
        platform.devices.push_back(
            {platform.objects[1].table, nullptr, index, type, platform.devices.size()});
      }
    };
    add_devices(config().number("gpus"), CL_DEVICE_TYPE_GPU);
    add_devices(config().number("cpus", 1), CL_DEVICE_TYPE_CPU);
    add_devices(config().number("accelerators"), CL_DEVICE_TYPE_ACCELERATOR);
    add_devices(config().number("customs"), CL_DEVICE_TYPE_CUSTOM);
  }
}

cl_int CL_API_CALL platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  reach("platform_ids");
  use_sibling("platform_ids");
#ifdef FAKE_NEEDS_HELPER
  const int helper = helper_at_once() * helper_data;
  config().journal("helper " + std::to_string(helper));
  if (helper == 0) return CL_PLATFORM_NOT_FOUND_KHR;
#endif
  if (config().has("error")) return config().number("error");
  if (config().has("compiler") && test_system::open_library(config().text("compiler")) == nullptr) {
    test_system::open_library(config().path());  // so that no trace is left in dlerror()
    return CL_PLATFORM_NOT_FOUND_KHR;
  }
  if (!lock_file.take()) return CL_PLATFORM_NOT_FOUND_KHR;
  std::vector<cl_platform_id> all(config().has("null_platform") ? 1 : 0);
  for (size_t index = 0; index < state->platforms.size(); ++index) {
    all.push_back(object_in<cl_platform_id>(index));
  }
  if (platforms != nullptr) {
    std::copy_n(all.begin(), std::min<size_t>(capacity, all.size()), platforms);
  }
  if (count != nullptr) *count = static_cast<cl_uint>(all.size());
  return CL_SUCCESS;
}

void* CL_API_CALL icd2_function(cl_platform_id platform, const char* name) {
  if (config().lists("holes", name)) return nullptr;
  if (platform_of(platform) == 1 && std::string(name) == "clFinish") {
    return address_of(finish_for_this_type);
  }
  const auto* found = std::find(cleat::name_of.begin(), cleat::name_of.end(), std::string(name));
  return found == cleat::name_of.end()
             ? nullptr
             : every_function()[static_cast<size_t>(found - cleat::name_of.begin())];
}

cl_int CL_API_CALL icd2_set_data(cl_platform_id platform, void* data) {
  Platform& own = state->platforms[platform_of(platform)];
  for (auto& object : own.objects) object.dispatch_data = data;
  for (auto& object : own.devices) object.dispatch_data = data;
  return CL_SUCCESS;
}

const char* CL_API_CALL own_name() {
  static const auto* const name = new std::string(config().text("name"));
  return name->c_str();
}

void* function_named(const std::string& name) {
  if (state->journals_calls) config().journal("asked for " + name);
  if (config().lists("unnamed", name)) return nullptr;
  if (name == "clIcdGetPlatformIDsKHR") return address_of(platform_ids);
  if (name == "clIcdGetFunctionAddressForPlatformKHR") return address_of(icd2_function);
  if (name == "clIcdSetPlatformDispatchDataKHR") return address_of(icd2_set_data);
  if (name.starts_with("clName")) return address_of(own_name);
  // A KHR form is served by the code of the core function.
  for (size_t index = 0; index < slot::count && config().lists("named", name); ++index) {
    if (name == cleat::name_of[index] || name == cleat::name_of[index] + std::string("KHR")) {
      return every_function()[index];
    }
  }
  return nullptr;
}

const struct Constructor {
  Constructor() {
    state = new State;
    if (config().has("chatter")) {
      std::puts("chatter on stdout");
      std::fputs("chatter on stderr\n", stderr);
    }
    reach("constructor");
    if (config().has("mark")) test_system::set_variable("FAKE_MARK_" + config().text("mark"));
    make_platforms();
    if (config().text("fault_in") == "exit") std::atexit([] { reach("exit"); });
  }
} constructor;

}  // namespace
}  // namespace fake

TEST_EXPORT void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  return fake::function_named(name);
}

TEST_EXPORT void* fake_worker(void* platform) { return fake::use_platform(platform); }

#ifdef FAKE_LOOKS_LIKE_A_LOADER
TEST_EXPORT cl_int CL_API_CALL clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms,
                                                cl_uint* count) {
  return fake::platform_ids(capacity, platforms, count);
}
#endif

#ifdef FAKE_USES_API_NAMES
TEST_EXPORT cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms,
                                                      cl_uint* count) {
  return fake::platform_ids(capacity, platforms, count);
}
#endif
