// The libFuzzer entry. CLEAT_FUZZ names the target; run.sh sets that and the folders.
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "fuzz/targets.h"

namespace {

void (*run_target)(std::string_view) = nullptr;

std::string required_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) std::abort();
  return value;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const auto& target = cleat::fuzz::targets().at(required_variable("CLEAT_FUZZ"));
  run_target = target.run;
  int number = 0;
  for (const auto& seed : target.seeds(required_variable("CLEAT_FUZZ_SAMPLES"),
                                       required_variable("CLEAT_FUZZ_SOURCE"))) {
    std::ofstream(required_variable("CLEAT_FUZZ_CORPUS") + "/seed" + std::to_string(++number),
                  std::ios::binary)
        << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  run_target({reinterpret_cast<const char*>(data), size});
  return 0;
}
