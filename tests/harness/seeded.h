// For tests on random input that can be run again.
#pragma once

#include <numeric>
#include <random>

#include "harness/machine.h"

namespace harness {

// From 0 on, unless CLEAT_TEST_SEEDS=FIRST,COUNT names others.
inline std::vector<unsigned> seeds(unsigned count) {
  unsigned first = 0;
  std::sscanf(own_variable("CLEAT_TEST_SEEDS").c_str(), "%u,%u", &first, &count);
  std::vector<unsigned> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }
  bool one_in(size_t count) { return below(count) == 0; }
  std::string pick(const Strings& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937 random_;
};

}  // namespace harness
