// An OpenCL program that does what its arguments say, one command each:
//
//   list, kernels         print the platforms; run a kernel on each that has a device
//   kernels_everywhere    run a kernel on every device
//   touch PATH            make a file
//   devices               print the devices of every platform
//   ways_to_devices       print what each other query gives on the NULL platform
//   report, check         print the JSON of the two functions of cleat.h
//   choose LIMIT TERMS    print the device that clChooseDeviceCLEAT gives, or its error
//   use N                 make one object of each kind on platform N
//   borrow LOADER         the same on the first platform of another loader
//   NAME ARGUMENT...      call an API function and print its result
//   everything            call every function that reaches drivers, with numbered arguments
//   everything usable     the same, with NULL for the outputs that a layer may read
//   name_from FUNCTION    look up one of the fakes' functions, without and with the platform
//   at_exit COMMAND...    from an atexit handler that was registered before start-up
//   open PATH             load a library; open_in_thread from another thread; share for all to use
//   contexts N KEPT       make N contexts of two types in turn, of which the first KEPT stay
//   narrow_search, dll_folder PATH, register PATH   on Windows, as an application might
//   spare_entries         count the entries that clGetPlatformIDs leaves NULL in an array of 4
//
// An argument is a number, a kind of object, `err`, `out` (a buffer), [a,list] or 'text.
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <optional>

#include "clients/basics.h"
#include "clients/system.h"
#include "fakes/objects.h"

namespace client {
namespace {

using Words = std::vector<std::string>;
namespace slot = cleat::slot;

Words split(const std::string& text, char separator) {
  Words words(1);
  for (const char character : text) {
    if (character == separator) {
      words.emplace_back();
    } else {
      words.back() += character;
    }
  }
  return words;
}

cl_platform_id first_platform_of(const std::string& loader) {
  void* list = test_system::find_symbol(test_system::open_library(loader), "clGetPlatformIDs");
  cl_platform_id platform = nullptr;
  reinterpret_cast<cleat::Function<slot::clGetPlatformIDs>>(list)(1, &platform, nullptr);
  return platform;
}

void open_in_thread(std::string path) {
  const auto open = [](void* data) {
    return test_system::open_library(*static_cast<std::string*>(data));
  };
  pthread_t thread{};
  void* library = nullptr;
  pthread_create(&thread, nullptr, open, &path);
  pthread_join(thread, &library);
  say(library != nullptr ? "opened" : "not opened");
}

// For the fake's table_per_context.
void make_contexts(int count, int kept) {
  int right = 0;
  for (int index = 0; index < count; ++index) {
    const bool cpu = index % 2 == 0;
    const cl_device_type type = cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
    cl_context context = clCreateContextFromType(nullptr, type, nullptr, nullptr, nullptr);
    const cl_int newer = clSetContextDestructorCallback(context, nullptr, nullptr);
    if (clRetainContext(context) == static_cast<cl_int>(type) &&
        newer == (cpu ? CL_INVALID_OPERATION : CL_SUCCESS)) {
      ++right;
    }
    if (index >= kept) clReleaseContext(context);
  }
  say("rightly routed " + std::to_string(right));
}

void print_ways_to_devices() {
  std::array<cl_device_id, 16> devices{};
  const auto print = [&](std::string line, cl_int code, size_t count) {
    for (size_t at = 0; code == CL_SUCCESS && at < count; ++at) {
      line += " " + name_of(devices.at(at));
    }
    say(code == CL_SUCCESS ? line : line + " " + std::to_string(code));
  };
  cl_uint count = 0;
  for (const cl_device_type type : {1U, 2U, 4U, 16U, 0U}) {
    const cl_int code = clGetDeviceIDs(nullptr, type, 16, devices.data(), &count);
    print("way type" + std::to_string(type), code, count);
  }
  for (const cl_gl_context_info name : {0x2006U, 0x2007U}) {
    const std::array<cl_context_properties, 3> properties = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platforms().at(0)), 0};
    size_t size = 0;
    const cl_int code =
        clGetGLContextInfoKHR(properties.data(), name, sizeof devices, devices.data(), &size);
    print("way gl", code, size / sizeof(void*));
  }
  for (const char* name : {"clGetDeviceIDsFromD3D10KHR", "clGetDeviceIDsFromD3D11KHR"}) {
    if (void* query = clGetExtensionFunctionAddress(name)) {
      const cl_int code = reinterpret_cast<cleat::Function<slot::clGetDeviceIDsFromD3D10KHR>>(
          query)(nullptr, 0, nullptr, 0, 16, devices.data(), &count);
      print("direct3d", code, count);
    }
  }
  if (void* query = clGetExtensionFunctionAddress("clGetDeviceIDsFromDX9MediaAdapterKHR")) {
    const cl_int code =
        reinterpret_cast<cleat::Function<slot::clGetDeviceIDsFromDX9MediaAdapterKHR>>(query)(
            nullptr, 0, nullptr, nullptr, 0, 16, devices.data(), &count);
    print("direct3d", code, count);
  }
}

void choose(int limit_ms, const std::string& terms) {
  cl_device_id device = nullptr;
  const cl_int code = reinterpret_cast<clChooseDeviceCLEAT_fn>(clGetExtensionFunctionAddress(
      "clChooseDeviceCLEAT"))(terms.c_str(), static_cast<cl_uint>(limit_ms), &device);
  say("chose " + (code == CL_SUCCESS ? name_of(device) : std::to_string(code)));
}

void count_spare_entries() {
  std::array<cl_platform_id, 4> entries{};
  entries.fill(reinterpret_cast<cl_platform_id>(&entries));
  clGetPlatformIDs(4, entries.data(), nullptr);
  say("spare " + std::to_string(std::count(entries.begin(), entries.end(), nullptr)));
}

class Client {
 public:
  void run(const std::string& command) {
    const Words words = split(command, ' ');
    const std::string& verb = words[0];
    const std::string rest = command.substr(std::min(verb.size() + 1, command.size()));
    if (verb == "list") return list_platforms();
    if (verb == "kernels") return run_kernels();
    if (verb == "report" || verb == "check") return print_json(verb == "check");
    if (verb == "choose") return choose(std::stoi(words[1]), rest.substr(words[1].size() + 1));
    if (verb == "use") return use(platforms().at(std::stoul(rest)));
    if (verb == "borrow") return use(first_platform_of(rest));
    if (verb == "everything") return call_everything(words.size() > 1);
    if (verb == "name_from") return name_from(rest);
    if (verb == "at_exit") return deferred_.push_back(rest);
    if (verb == "open") {
      return say(test_system::open_library(rest) != nullptr ? "opened" : "not opened");
    }
    if (verb == "devices") return list_devices();
    if (verb == "ways_to_devices") return print_ways_to_devices();
    if (verb == "share") {
      return say(test_system::open_library_for_all(rest) != nullptr ? "opened" : "not opened");
    }
    if (verb == "open_in_thread") return open_in_thread(rest);
    if (verb == "contexts") return make_contexts(std::stoi(words[1]), std::stoi(words[2]));
#ifdef _WIN32
    if (verb == "narrow_search") {
      return void(SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_DEFAULT_DIRS));
    }
    if (verb == "dll_folder") return void(SetDllDirectoryA(rest.c_str()));
    if (verb == "register") {
      const DWORD on = 0;
      return void(RegSetKeyValueA(HKEY_LOCAL_MACHINE, R"(SOFTWARE\Khronos\OpenCL\Vendors)",
                                  rest.c_str(), REG_DWORD, &on, sizeof on));
    }
#endif
    if (verb == "touch") return test_system::make_file(rest);
    if (verb == "kernels_everywhere") return run_kernels_on_every_device();
    if (verb == "spare_entries") return count_spare_entries();
    if (verb == "loader_info") return print_loader_info();
    call(words);
  }

  void run_deferred() {
    for (const auto& command : deferred_) run(command);
  }

 private:
  void use(cl_platform_id platform) {
    const Objects& made = objects_.emplace(platform);
    cl_event event = nullptr;
    clEnqueueMarker(made.queue, &event);
    handles_ = {{"platform", platform},
                {"device", made.device},
                {"context", made.context},
                {"queue", made.queue},
                {"mem", made.mem},
                {"program", made.program},
                {"kernel", made.kernel},
                {"event", event},
                {"sampler", clCreateSampler(made.context, CL_FALSE, CL_ADDRESS_NONE,
                                            CL_FILTER_NEAREST, nullptr)}};
    clGetPlatformInfo(platform, 0, 0, nullptr, nullptr);  // shows in journals where the set-up ends
  }

  // A list's entries are as wide as a pointer, unless they are to be `Entry`.
  template <class Entry = uintptr_t>
  uint64_t value_of(const std::string& word) {
    if (handles_.contains(word)) return reinterpret_cast<uintptr_t>(handles_[word]);
    if (word == "err") return reinterpret_cast<uintptr_t>(&error_);
    if (word == "out") return reinterpret_cast<uintptr_t>(out_.data());
    if (word[0] == '\'') return reinterpret_cast<uintptr_t>(word.c_str() + 1);
    if (word[0] != '[') return std::stoull(word, nullptr, 0);
    std::vector<Entry> list;
    for (const auto& item : split(word.substr(1, word.size() - 2), ',')) {
      list.push_back(static_cast<Entry>(value_of(item)));
    }
    void* kept = lists_.emplace_back(16).data();
    return reinterpret_cast<uintptr_t>(std::memcpy(kept, list.data(), list.size() * sizeof(Entry)));
  }

  template <class Type>
  Type argument(const std::string& word) {
    if constexpr (std::is_pointer_v<Type>) {
      using Entry = std::conditional_t<std::is_same_v<Type, const cl_ulong*>, cl_ulong, uintptr_t>;
      return reinterpret_cast<Type>(static_cast<uintptr_t>(value_of<Entry>(word)));
    } else {
      return static_cast<Type>(value_of(word));
    }
  }

  template <class Return, class... Arguments>
  std::string invoke(Return(CL_API_CALL* function)(Arguments...), const Words& words) {
    std::tuple<Arguments...> arguments;
    auto word = words.begin();
    std::apply([&](Arguments&... each) { ((each = argument<Arguments>(*++word)), ...); },
               arguments);
    if constexpr (std::is_void_v<Return>) {
      std::apply(function, arguments);
      return "void";
    } else if constexpr (std::is_pointer_v<Return>) {
      return std::apply(function, arguments) != nullptr ? "object" : "null";
    } else {
      return std::to_string(std::apply(function, arguments));
    }
  }

  static void* entry_named(const char* name) {
    void* exported = test_system::loader_function<void*>(name);
    return exported != nullptr ? exported : clGetExtensionFunctionAddress(name);
  }

  void call(const Words& words) {
    error_ = 1;
    out_ = {};
    std::string line = words[0];
#define CLEAT_API(number, name, block, elf, result, parameters) \
  if (words[0] == #name)                                        \
    line += " " + invoke(reinterpret_cast<cleat::Function<(number)>>(entry_named(#name)), words);
#include "loader/api/api.def"
#undef CLEAT_API
    if (std::count(words.begin(), words.end(), "err") != 0) {
      line += " err=" + std::to_string(error_);
    }
    if (std::count(words.begin(), words.end(), "out") != 0) {
      line += out_[0] >= 0x10000 ? " out=object" : " out=" + std::to_string(out_[0]);
    }
    say(line);
  }

  // Parameter N gets the number 256 + N, unless the loader needs it to find the driver.
  template <class Return, class... Arguments>
  static Words numbered_arguments(size_t index, Return(CL_API_CALL* /*signature*/)(Arguments...)) {
    Words words = {cleat::name_of[index]};
    for (size_t position = 0; position < sizeof...(Arguments); ++position) {
      words.push_back(std::to_string(256 + position));
    }
    const std::array kinds = {fake::kind_of<Arguments>()..., fake::kind_names.size()};
    if (kinds[0] < fake::kind_names.size()) {
      words[1] = fake::kind_names[kinds[0]];
    } else if (index == slot::clWaitForEvents) {
      words[2] = "[event]";
    } else {
      words[1] = "[0x1084,platform,0]";
    }
    if (index == slot::clGetExtensionFunctionAddressForPlatform) words[2] = "'clNameFAKE";
    if (fake::is_handle<Return> || index == slot::clEnqueueMapBuffer ||
        index == slot::clEnqueueMapImage) {
      words.back() = "err";
    }
    return words;
  }

  template <class Return, class... Arguments>
  static void clear_outputs(Words& words, Return(CL_API_CALL* /*signature*/)(Arguments...)) {
    const std::array is_output = {
        false, (std::is_same_v<Arguments, cl_event*> || std::is_same_v<Arguments, cl_kernel*> ||
                std::is_same_v<Arguments, cl_device_id*>)...};
    for (size_t at = 0; at < is_output.size(); ++at) {
      if (is_output[at]) words[at] = "0";
    }
  }

  void call_everything(bool usable) {
    const auto call_one = [&](size_t index, auto signature) {
      const bool stays_in_loader = index == slot::clGetPlatformIDs ||
                                   index == slot::clUnloadCompiler ||
                                   index == slot::clGetExtensionFunctionAddress;
      if (stays_in_loader || entry_named(cleat::name_of[index]) == nullptr) return;
      Words words = numbered_arguments(index, signature);
      if (usable) clear_outputs(words, signature);
      // A fallback reads these.
      const std::vector<std::pair<size_t, size_t>> lists = {
          {slot::clCreateImage, 4},
          {slot::clCreateImageWithProperties, 2},
          {slot::clCreateBufferWithProperties, 2},
          {slot::clCreateSamplerWithProperties, 2},
          {slot::clCreateCommandQueueWithProperties, 3},
          {slot::clCreateImageWithProperties, 5}};
      for (const auto& [where, position] : lists) {
        if (where == index) words[position] = "0";
      }
      call(words);
    };
#define CLEAT_API(number, name, block, elf, result, parameters) \
  call_one(number, cleat::Function<number>());
#include "loader/api/api.def"
#undef CLEAT_API
  }

  void name_from(const std::string& function) {
    const auto name = [](void* found) {
      return std::string(found != nullptr ? reinterpret_cast<const char*(CL_API_CALL*)()>(found)()
                                          : "null");
    };
    auto* platform = static_cast<cl_platform_id>(handles_["platform"]);
    say("names " + name(clGetExtensionFunctionAddress(function.c_str())) + " " +
        name(clGetExtensionFunctionAddressForPlatform(platform, function.c_str())));
  }

  static void print_loader_info() {
    const auto query = reinterpret_cast<cleat::GetLayerInfo>(
        clGetExtensionFunctionAddress("clGetICDLoaderInfoOCLICD"));
    for (cl_uint name = 1; name <= 5; ++name) {
      std::array<char, 64> text{};
      const cl_int code = query(name, text.size(), text.data(), nullptr);
      say("info " + (code == CL_SUCCESS ? text.data() : std::to_string(code)));
    }
  }

  static void print_json(bool check) {
    cl_uint devices = 0;
    const auto query = [&](size_t size, void* value, size_t* size_ret) {
      if (check) {
        return reinterpret_cast<clCheckDevicesCLEAT_fn>(
            clGetExtensionFunctionAddress("clCheckDevicesCLEAT"))(
            CL_REPORT_JSON_CLEAT, nullptr, nullptr, &devices, size, value, size_ret);
      }
      return reinterpret_cast<clGetLoaderReportCLEAT_fn>(clGetExtensionFunctionAddress(
          "clGetLoaderReportCLEAT"))(CL_REPORT_JSON_CLEAT, &devices, size, value, size_ret);
    };
    size_t size = 0;
    query(0, nullptr, &size);
    std::string text(size, '\0');
    say("short buffer " + std::to_string(query(size - 1, text.data(), nullptr)));
    say("returned " + std::to_string(query(size, text.data(), nullptr)));
    say("devices " + std::to_string(devices));
    std::fputs(text.c_str(), stdout);
  }

  std::optional<Objects> objects_;
  std::map<std::string, void*> handles_;
  std::deque<std::vector<uint64_t>> lists_;
  std::array<uint64_t, 256> out_{};  // long enough to pass for an empty dispatch table
  cl_int error_ = 0;
  Words deferred_;
};

Client* the_client = nullptr;

}  // namespace
}  // namespace client

int main(int count, char** arguments) {
  using namespace client;
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  the_client = new Client;
  std::atexit([] { the_client->run_deferred(); });
  // Asking for Cleat makes other loaders start their drivers, which must find what is shared.
  int next = 1;
  while (next < count && std::string(arguments[next]).starts_with("share ")) {
    the_client->run(arguments[next++]);
  }
  prove_cleat();
  while (next < count) the_client->run(arguments[next++]);
}
