// Why a library does not load, worked out from its files.
//
// The dynamic linker's error often names the wrong thing, or only the first of several. So this
// follows the library's dependencies with linker.h, and looks for one that is missing, damaged, too
// old or shadowed. "undefined symbol" then becomes: this copy of libtbb.so.12 lacks it, and the
// driver's own copy has it.
#pragma once

#include "base/finding.h"
#include "loader/linker/linker.h"

namespace cleat {

// A symbol that one of `users` needs and `own_copy` has, but `taken` lacks; or empty.
std::string lacking_symbol(const Strings& users, const std::string& own_copy,
                           const std::string& taken);

// The library's real file, and those beside it that it would not find by itself.
Strings files_to_preload(const std::string& library, os::Confinement confinement);

// The process has `taken` in place of the driver's `own_copy`. The finding says what to preload.
Finding held_by_process(const std::string& taken, const std::string& own_copy,
                        std::string_view lacking, os::Confinement confinement);

// A dependency that is missing, damaged or too old; or nothing if the files look right.
Finding predict_load_failure(const std::string& library, Linker& linker,
                             os::Confinement confinement);

// The best explanation of the dynamic linker's `error`.
Finding explain_load_failure(const std::string& library, const std::string& error, Linker& linker,
                             os::Confinement confinement);

// Why `user`, in the process of `driver`, asked for `name` and no file was mapped. Nothing if the
// file is sound: the process then had it already, under another name.
Finding explain_unopened(const std::string& name, const std::string& user,
                         const std::string& driver, Linker& linker);

}  // namespace cleat
