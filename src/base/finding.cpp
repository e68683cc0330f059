#include "base/finding.h"

namespace cleat {

Finding::Finding(Cause cause, std::initializer_list<std::string_view> facts) : cause(cause) {
  for (const auto fact : facts) this->facts.emplace_back(fact);
}

}  // namespace cleat
