#include "loader/settings/default_mode.h"

namespace cleat {

std::string_view default_mode() { return CLEAT_DEFAULT_MODE; }

}  // namespace cleat
