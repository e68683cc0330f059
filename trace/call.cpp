#include "trace/call.h"

namespace cleat::trace {

Strings parameter_types(size_t slot) {
  static constexpr std::array<std::string_view, slot::count> lists = {
#define CLEAT_API(number, name, block, elf, result, parameters) #parameters,
#include "loader/api/api.def"
#undef CLEAT_API
  };
  Strings types = split_list(lists[slot].substr(1, lists[slot].size() - 2), ',');
  for (auto& type : types) type = std::string(trim(type));
  return types;
}

}  // namespace cleat::trace
