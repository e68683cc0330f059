#include "os/conventions.h"

namespace cleat::os {

constinit const Conventions conventions = {
    .folder_separators = "\\/",
    .list_separator = ';',
    .library_path_variable = "PATH",
    .library_path_comes_first = false,
    .library_path_may_be_relative = false,
    .searches_program_folder_first = true,
    .has_rpath = false,
    .can_preload = false,
    .libraries_have_links = false,
    .searches_as_musl = false,
    .names_ignore_case = true,
    .programs_bring_runtimes = true,
    .sorts_platforms = false,  // discovery order carries the user's GPU preference
    .privileged_may_spawn = true,
    .shell_is_cmd = true,
    .has_direct3d = true,
    .looks_again = true,
    .shows_hardware = false,
    .cache_home_variable = "LOCALAPPDATA",
    .config_home_variable = "APPDATA",
    .binary_format = "PE",
    .loader_name = "OpenCL.dll",
};

}  // namespace cleat::os
