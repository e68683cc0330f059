// A 32-bit x86 ELF library that has no name, symbol or code. It is written out here, since building
// one would take a second compiler.
#pragma once

#include <string>

namespace cleat::cli {

std::string empty_x86_library();

}  // namespace cleat::cli
