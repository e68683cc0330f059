// Starting a driver that has been opened: getting its platforms, and a safe table for each.
//
// Nothing that the driver returns is trusted. A platform's handle is read only if its memory is
// readable, and a function is called only if it is code outside any loader. Each platform is
// examined first, and the tables are built afterwards, since several platforms may share one. If a
// driver returns one good platform and one wild pointer, the program gets the good one, and the
// report has a note.
#include <algorithm>
#include <map>

#include "loader/dispatch/vetting.h"
#include "loader/driver/driver.h"
#include "loader/driver/query.h"
#include "os/memory.h"

namespace cleat {
namespace {

constexpr cl_uint most_platforms = 256;

using GetPlatformInfo = Function<slot::clGetPlatformInfo>;

struct SharedTable;

// A platform that has passed every test, and only awaits its table.
struct Accepted {
  Platform platform;
  SharedTable* table;
  GetPlatformInfo get_info;
  Block declared;
};

// A table is read and vetted once, however many platforms have it.
struct SharedTable {
  explicit SharedTable(const void* address) : raw{address} { raw.read(shortest_table); }

  RawTable raw;
  GetPlatformInfo get_info = nullptr;
  Block newest = Block::v1_0;  // its copy is as long as the newest of them declares
  const Table* vetted = nullptr;
};

class DriverStart {
 public:
  DriverStart(const OpenedDriver& opened, const LoadOptions& options, Announce announce)
      : opened_(opened), options_(options), announce_(announce) {}

  void run(Driver& driver) {
    const auto ids = platform_ids();
    if (!ids) {
      driver.result.failure = ids.failure();
      return;
    }
    Findings refusals;
    for (auto* id : *ids) {
      if (auto refusal = examine(id)) refusals.push_back(std::move(refusal));
    }
    std::vector<Platform> platforms;
    for (auto& accepted : accepted_) {
      accepted.platform.has_siblings = ids->size() > 1;
      if (auto refusal = build_table(accepted)) {
        refusals.push_back(std::move(refusal));
      } else {
        platforms.push_back(accepted.platform);
      }
    }
    driver.platforms = std::move(platforms);
    if (refusals.empty()) return;
    if (driver.platforms.empty()) {
      driver.result.failure = refusals.front();
    } else {
      driver.result.notes.push_back(refusals.front());
    }
  }

 private:
  template <class Pointer>
  Pointer by_name(const char* name, void* exported) const {
    announce_("clGetExtensionFunctionAddress");
    void* found = if_driver_code(os::call_foreign(opened_.owner.get_function, name), opened_.owner);
    return reinterpret_cast<Pointer>(found != nullptr ? found : exported);
  }

  Result<std::vector<cl_platform_id>> platform_ids() const {
    constexpr const char* call = "clIcdGetPlatformIDsKHR";
    const auto get_ids = by_name<IcdGetPlatformIds>(call, opened_.get_platform_ids);
    if (get_ids == nullptr) return cause::not_an_icd{.file = opened_.library, .function = call};
    announce_(call);
    cl_uint count = 0;
    cl_int code = os::call_foreign(get_ids, 0U, nullptr, &count);
    if (code == CL_SUCCESS && count > most_platforms) {
      return cause::too_many_platforms{decimal(count)};
    }
    std::vector<cl_platform_id> listed(code == CL_SUCCESS ? count : 0);
    if (!listed.empty()) code = os::call_foreign(get_ids, count, listed.data(), nullptr);
    if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR) {
      return cause::driver_error{.call = call, .code = decimal(code)};
    }
    std::vector<cl_platform_id> ids;
    for (auto* id : listed) {
      if (id != nullptr && std::find(ids.begin(), ids.end(), id) == ids.end()) ids.push_back(id);
    }
    if (code != CL_SUCCESS || ids.empty()) return cause::no_platform{};
    return ids;
  }

  GetPlatformInfo find_platform_info(cl_platform_id id, const RawTable& raw) const {
    constexpr const char* call = "clGetPlatformInfo";
    void* function = raw.icd2_tags() == 2 ? os::call_foreign(icd2_get_function_, id, call)
                                          : raw.slots[slot::clGetPlatformInfo];
    // A pointer that leads out of the driver may be a tool's, so the driver's own word comes first.
    const bool own =
        !opened_.owner.modules.empty() && opened_.owner.modules.front().holds(function);
    if (!own) {
      if (auto named = by_name<GetPlatformInfo>(call, opened_.get_platform_info)) return named;
    }
    return reinterpret_cast<GetPlatformInfo>(if_driver_code(function, opened_.owner));
  }

  // The last page that could be read spares the system calls for each further platform on it.
  const void* table_of(cl_platform_id id) {
    const auto address = reinterpret_cast<uintptr_t>(id);
    if (address % sizeof(void*) == 0 && address / os::smallest_page == readable_page_) {
      return key_of(id);
    }
    const void* table = nullptr;
    if (os::read_memory(id, &table, sizeof table, sizeof table) != sizeof table) return nullptr;
    if (table != nullptr) readable_page_ = address / os::smallest_page;
    return table;
  }

  Finding examine(cl_platform_id id) {
    const void* address = table_of(id);
    SharedTable& table = tables_.try_emplace(address, address).first->second;
    const RawTable& raw = table.raw;
    if (raw.readable == 0) return cause::bad_platform{};
    if (raw.icd2_tags() == 1 || (raw.icd2_tags() == 2 && !find_icd2_functions())) {
      return cause::broken_icd2{};
    }
    if (table.get_info == nullptr || raw.icd2_tags() == 2) {
      table.get_info = find_platform_info(id, raw);
    }
    const auto get_info = table.get_info;
    if (get_info == nullptr) {
      return cause::not_an_icd{.file = opened_.library, .function = "clGetPlatformInfo"};
    }
    announce_("clGetPlatformInfo");
    const auto suffix = platform_text(get_info, id, CL_PLATFORM_ICD_SUFFIX_KHR);
    const Block declared = declared_version(platform_text(get_info, id, CL_PLATFORM_VERSION));
    // Asked last, so that a crash here shows that the other questions are safe.
    if (!options_.assume_icd) {
      announce_(extensions_question);
      const auto extensions = platform_text(get_info, id, CL_PLATFORM_EXTENSIONS);
      if (!contains(extensions, "cl_khr_icd")) return cause::no_icd_extension{};
    }
    table.newest = std::max(table.newest, declared);
    accepted_.push_back({{id, nullptr, suffix}, &table, get_info, declared});
    return {};
  }

  bool find_icd2_functions() {
    icd2_get_function_ = by_name<IcdGetFunctionAddress>("clIcdGetFunctionAddressForPlatformKHR",
                                                        opened_.icd2_get_function);
    icd2_set_data_ =
        by_name<IcdSetDispatchData>("clIcdSetPlatformDispatchDataKHR", opened_.icd2_set_data);
    return icd2_get_function_ != nullptr && icd2_set_data_ != nullptr;
  }

  TableOwner& new_owner(const Accepted& accepted) const {
    auto& owner = *new TableOwner(opened_.owner);
    owner.platform = accepted.platform.id;
    owner.get_platform_info = accepted.get_info;
    owner.declared = accepted.declared;
    owner.version_known = true;
    // The registered library may be a shim, with the driver's code in another.
    const void* function = address_of(accepted.get_info);
    if (const auto code =
            owner.known_code.holds(function) ? std::nullopt : os::module_at(function)) {
      owner.modules.push_back(code->range);
    }
    return owner;
  }

  Finding build_table(Accepted& accepted) {
    SharedTable& table = *accepted.table;
    if (table.raw.icd2_tags() == 2) return build_by_name(accepted);
    if (table.vetted == nullptr) {
      TableOwner& owner = new_owner(accepted);
      owner.declared = table.newest;
      if (table.raw.readable < end_of(table.newest)) table.raw.read(end_of(table.newest));
      table.vetted = register_table(vet_table(table.raw, owner), table.raw.address);
    }
    accepted.platform.table = table.vetted;
    return {};
  }

  Finding build_by_name(Accepted& accepted) {
    Platform& platform = accepted.platform;
    announce_("clIcdGetFunctionAddressForPlatformKHR");
    platform.table = build_icd2_table(icd2_get_function_, new_owner(accepted));
    constexpr const char* call = "clIcdSetPlatformDispatchDataKHR";
    announce_(call);
    const cl_int code =
        os::call_foreign(icd2_set_data_, platform.id, const_cast<Slots*>(&platform.table->slots));
    if (code != CL_SUCCESS) return cause::driver_error{.call = call, .code = decimal(code)};
    register_icd2_objects(accepted.table->raw, platform.has_siblings ? nullptr : platform.table);
    return {};
  }

  const OpenedDriver& opened_;
  const LoadOptions& options_;
  Announce announce_;
  IcdGetFunctionAddress icd2_get_function_ = nullptr;
  IcdSetDispatchData icd2_set_data_ = nullptr;
  uintptr_t readable_page_ = UINTPTR_MAX;
  std::map<const void*, SharedTable> tables_;
  std::vector<Accepted> accepted_;
};

}  // namespace

void start_driver(Driver& driver, const LoadOptions& options, Announce announce) {
  DriverStart(driver.opened, options, announce).run(driver);
}

}  // namespace cleat
