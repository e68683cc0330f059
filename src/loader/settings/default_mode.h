// The mode where CLEAT_PROBE is not set, as a word of that variable.
//
// It is in an object file of its own, so that one build can link libraries that differ only in
// this.
#pragma once

#include <string_view>

namespace cleat {

std::string_view default_mode();

}  // namespace cleat
