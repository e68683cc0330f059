#include "base/finding.h"

namespace cleat {

Finding make_finding(Cause cause, std::initializer_list<std::string_view> facts) {
  return {cause, Strings(facts.begin(), facts.end())};
}

}  // namespace cleat
