#include "os/conventions.h"

namespace cleat::os {

constinit const Conventions conventions = {
    .folder_separators = "/",
    .list_separator = ':',
    .library_path_variable = "LD_LIBRARY_PATH",
    .library_path_comes_first = true,
    .library_path_may_be_relative = true,
    .searches_program_folder_first = false,
    .has_rpath = true,
    .can_preload = true,
    .libraries_have_links = true,
#ifdef __GLIBC__
    .searches_as_musl = false,
#else
    .searches_as_musl = true,
#endif
    .names_ignore_case = false,
    .programs_bring_runtimes = false,
    .sorts_platforms = true,
    .privileged_may_spawn = false,
    .shell_is_cmd = false,
    .has_direct3d = false,
    .looks_again = false,
    .shows_hardware = true,
    .cache_home_variable = "XDG_CACHE_HOME",
    .config_home_variable = "XDG_CONFIG_HOME",
    .binary_format = "ELF",
    .loader_name = "libOpenCL.so.1",
};

}  // namespace cleat::os
