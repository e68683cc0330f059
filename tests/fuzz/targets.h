// One function for each parser. Each must return on any bytes, and aborts if the parser's own
// promises do not hold. libFuzzer and the unit tests both call them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cleat::fuzz {

struct Target {
  void (*run)(std::string_view bytes);
  // Valid inputs. `samples` is a folder with the built fakes, and `source` the checkout.
  std::vector<std::string> (*seeds)(const std::string& samples, const std::string& source);
};

const std::map<std::string, Target>& targets();

}  // namespace cleat::fuzz
