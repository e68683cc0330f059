#include "explain/messages/wording.h"

#include <algorithm>
#include <array>

#include "base/escape.h"
#include "base/text.h"
#include "os/conventions.h"

namespace cleat {
namespace {

// In a template, {file} is a fact and {this} the driver's name. {file:q} is quoted for a shell,
// {kept:i} and {kept:x} are the patterns that include and exclude that driver, {code:e} is an
// OpenCL error code, {log:l} the line that says most, and {drivers:n} nothing at all.
// A remedy that ends in a command, after a colon, has no full stop.
// [a|b] is a if none of the facts in it is empty, and otherwise b.
struct Template {
  Status status;
  Warn warn;
  const char* reason;
  const char* remedy = "";
};

#define CLEAT_WHERE "[in {call}|while loading (in the dynamic linker or a constructor)]"
#define CLEAT_LAST_WORDS "[; its last words: {words}]"
#define CLEAT_PRINTED "[; it printed: {words}]"
#define CLEAT_GUARD_OFF "the guard is off and drivers load untested, because "
#define CLEAT_CONSENT \
  "If it may start processes and call memfd_create and flock, set the variable CLEAT_PROBE=auto"
#define CLEAT_INSTALL                                                                        \
  "[Install {drivers}. For {packaged}, run: {command}|Install {drivers}: {command}|Install " \
  "{drivers}.]"
#define CLEAT_POCL "PoCL runs OpenCL on the CPU[: {command}|.]"
#define CLEAT_UPDATE "Update or reinstall the driver, or leave it out with CLEAT_DRIVERS={this:x}."

Template template_for(Cause cause) {
  using enum Cause;
  constexpr auto ok = Status::ok;
  constexpr auto failed = Status::failed;
  constexpr auto skipped = Status::skipped;
  constexpr auto no_devices = Status::no_devices;
  constexpr auto never = Warn::never;
  constexpr auto if_no_device = Warn::if_no_device;
  constexpr auto always = Warn::always;
  switch (cause) {
    case none:
    case count:
      break;
    case more_of_the_same:
      return {ok, always, "there are {count} more such mistakes"};
    case bad_value:
      return {ok, always, "[{place}: ]{variable}={value} makes no sense and is ignored",
              "Use one of: {accepted}"};
    case not_a_setting:
      return {ok, always, "{place}: line ignored: \"{word}\" is not a setting",
              "Write NAME=VALUE, for one of {accepted}"};
    case settings_not_text:
      return {ok, always, "{file}: settings ignored: the file is not text", "Save it as UTF-8."};
    case ignored_when_privileged:
      return {ok, never,
              "{variable} is ignored because this process is privileged (set-uid or elevated)"};
    case users_files_ignored:
      return {ok, never,
              "the user's own rules and settings are ignored because this process is privileged "
              "(set-uid or elevated)"};
    case drivers_variable_ignored:
      return {ok, if_no_device,
              "{variable} is ignored because this process is privileged (set-uid or elevated)",
              "Run it without those rights, or name each driver in an .icd file in {folder}"};
    case hides_system_drivers:
      return {ok, never, "{variable}={value} replaces the search, and so hides {drivers}",
              "Unset {variable}."};
    case matches_nothing:
      return {ok, if_no_device, "{value} in {variable} matches nothing",
              "Correct or unset {variable}."};
    case default_platform_out_of_range:
      return {ok, always,
              "OCL_ICD_DEFAULT_PLATFORM matches nothing: platforms count from 0, and the last is "
              "{last}",
              "Correct or unset OCL_ICD_DEFAULT_PLATFORM."};

    case bad_term:
      return {ok, always, "{term} in CLEAT_DEVICES makes no sense, and matches nothing",
              "Write terms such as gpu, gpu:1, gpu:rank, !cpu, gpu&memory>=2G, uuid=8f3a or "
              "pci=01:00.0"};
    case index_past_list:
      return {ok, always,
              "{term} in CLEAT_DEVICES matches nothing: a plain number is an index, and the list "
              "of devices has only {count}",
              "To mean part of a name, write {as_name:q}"};
    case nothing_chosen:
      return {ok, always,
              "CLEAT_DEVICES={value} chooses no device[ (not understood: {mistakes})]; "
              "[the devices are {devices}|there are none]",
              "[A plain number is an index. To mean part of a name, write {as_name:q}|Correct or "
              "unset CLEAT_DEVICES.]"};
    case not_chosen:
      return {skipped, never, "no term of CLEAT_DEVICES matches it[: it misses {missed}]"};
    case removed_by_term:
      return {skipped, never, "it is removed by {term} in CLEAT_DEVICES"};
    case no_chosen_device:
      return {skipped, never, "CLEAT_DEVICES chooses none of its devices"};
    case hidden:
      return {skipped, if_no_device, "it is hidden by {place}[: {reason}]"};
    case spare_fallback:
      return {skipped, never,
              "another driver has a device, and {place} makes this one a fallback[: {reason}]"};
    case dies_when_identified:
      return {ok, never,
              "it dies when asked for a device's UUID, address or kind of memory, so those are not "
              "known"};

    case no_folder:
      return {ok, never, "the vendors folder {folder} does not exist",
              "Install an OpenCL driver, or set OCL_ICD_VENDORS to a folder of .icd "
              "files. " CLEAT_POCL};
    case vendors_gone:
      return {ok, never, "{variable} is set, and {path} does not exist",
              "Correct it, or unset {variable} to search the usual places."};
    case empty_folder:
      return {ok, never, "the vendors folder {folder} has no .icd file",
              "Install an OpenCL driver, or add an .icd file that names one. " CLEAT_POCL};
    case nothing_registered:
      return {ok, never, "no OpenCL driver is registered", "Install your GPU maker's driver."};
    case too_many_entries:
      return {skipped, always,
              "only the first 1024 entries are read, which leaves out {count}, from this one on",
              "Remove the entries that are not needed."};
    case wrong_suffix:
      return {skipped, never,
              "it names a library, but is not read because its name does not end in .icd",
              os::conventions.shell_is_cmd ? "To use it, rename it: move {file:q} {renamed:q}"
                                           : "To use it, rename it: mv {file:q} {renamed:q}"};
    case is_a_folder:
      return {skipped, if_no_device, "{file} is a folder, not a file"};
    case not_a_regular_file:
      return {skipped, if_no_device,
              "{file} is not a regular file (it is a FIFO, socket or device)"};
    case dangling_link:
      return {skipped, if_no_device, "{file} is a dangling link",
              "Restore the file that it leads to, or remove the link."};
    case unreadable:
      return {skipped, if_no_device, "{file} cannot be read: {error}"};
    case file_too_large:
      return {skipped, if_no_device, "{file} is too large: the limit is 64 KiB"};
    case names_no_library:
      return {skipped, if_no_device, "the file is empty: it names no library",
              "Write the library's path into it, or remove it."};
    case not_text:
      return {skipped, if_no_device, "the file is not text",
              "Save it as UTF-8. It should hold one line, the path of the library."};
    case disabled_in_registry:
      return {skipped, never, "it is switched off in the registry",
              "To use it, set its value to 0."};
    case bad_registry_value:
      return {skipped, if_no_device, "its registry value has the wrong type: it must be {type}"};
    case restart_pending:
      return {skipped, if_no_device, "its device is waiting for a restart", "Restart Windows."};
    case not_registered:
      return {skipped, never, "{library} is installed but not registered",
              "Write that path into {icd_file}, or set OCL_ICD_FILENAMES={library:q}"};
    case installed_without_icd:
      return {skipped, never, "{library} is installed, but is no ICD, so it cannot be registered",
              "Ask the maker of the board for a build with cl_khr_icd, or start the program with "
              "LD_PRELOAD={library:q}"};
    case adopted:
      return {ok, never, "it is not registered, and is used because no registered driver has a GPU",
              "For other loaders to find it, write {library} into {icd_file}"};
    case gets_every_call:
      return {ok, never,
              "no registered driver has a device, so every call goes to {library}, which the "
              "program would have had without Cleat"};
    case not_adopted:
      return {ok, never, "in a child process {reason}"};
    case switched_off:
      return {skipped, never, "{library} is installed, and {file} switches it off",
              "To use it, restore that entry, or set OCL_ICD_FILENAMES={library:q}"};
    case in_driver_store:
      return {skipped, never, "{library} is installed but not registered",
              "Reinstall the GPU's driver, or set OCL_ICD_FILENAMES to that path. An administrator "
              "can also register it: reg add HKLM\\SOFTWARE\\Khronos\\OpenCL\\Vendors "
              "/v \"{library}\" /t REG_DWORD /d 0 /reg:{bits}"};
    case waiting_for_unregistered:
      return {ok, always, "waiting for {driver}, a GPU driver that is installed but not registered",
              "To do without it, set CLEAT_ADOPT=0"};
    case unsearched_folder:
      return {ok, never, "{folder} is not searched, and has {drivers}",
              "Set OCL_ICD_VENDORS={folder:q}"};
    case missing_in_sandbox:
      return {failed, if_no_device, "{file} was not found inside this {sandbox}",
              "Name a driver that is inside it in OCL_ICD_FILENAMES.[ Or let it see the host's "
              "drivers: flatpak override --user --filesystem=host-os {flatpak:q}]"};
    case found_elsewhere:
      return {Status::repaired, never, "{written} is not there, so {file} is used"};
    case other_loader_in_use:
      return {ok, never, "the system's programs get [another loader, {file}|no loader]",
              "To give a program Cleat: cleat run PROGRAM"};
    case conda_with_loader:
      return {ok, never,
              "the active conda environment's programs get its own loader, {file}, and "
              "[only {drivers}|no driver]",
              "To give a program Cleat, with the system's drivers too: cleat run PROGRAM"};
    case conda_with_cleat:
      return {ok, never,
              "the active conda environment's programs get its own Cleat, {file}, with "
              "[{drivers} and |]the system's drivers"};
    case conda_without_loader:
      return {ok, never,
              "the active conda environment, {prefix}, has no loader: its programs get the "
              "system's loader and drivers[, and not its own {drivers}]",
              "[{drivers:n}To give a program those too: cleat run PROGRAM]"};
    case excluded:
      return {skipped, never, "it is excluded by CLEAT_DRIVERS"};
    case duplicate:
      return {skipped, never, "it is a duplicate: {source} names the same library"};

    case library_missing:
      return {failed, if_no_device, "{file} was not found",
              "If the driver was uninstalled, remove this leftover entry; otherwise reinstall the "
              "driver."};
    case not_a_library:
      return {skipped, if_no_device, "{file} is not a shared library"};
    case truncated:
      return {skipped, if_no_device, "{file} is truncated",
              "Reinstall it, and check that the disk is not full."};
    case malformed:
      return {skipped, if_no_device, "{file} is damaged", "Reinstall it."};
    case other_architecture:
      return {skipped, if_no_device,
              "{file} is for another architecture: it is {found}, and this program is {wanted}",
              "Install its {wanted} build."};
    case open_failed:
      return {failed, if_no_device, "it could not be loaded: {error}"};
    case needs_executable_stack:
      return {failed, if_no_device,
              "{file} needs an executable stack, which is refused (as it is from glibc 2.41 on)",
              "Update the driver, or start the program with GLIBC_TUNABLES=glibc.rtld.execstack=2"};
    case dependency_missing:
      return {failed, if_no_device, "{name}, needed by {user}, was not found",
              "Install the package that provides it, or add its folder to {variable}."};
    case dependency_unusable:
      return {failed, if_no_device, "{name}, needed by {user}, cannot be used: {reason}",
              "Install a copy that this program can load."};
    case dependency_beside:
      return {failed, if_no_device,
              "{name}, needed by {user}, was not found, although it lies in {folder}",
              "Set {variable}={folder:q}"};
    case symbol_missing:
      return {
          failed, if_no_device, "the symbol {symbol}, needed by {user}, is undefined",
          "One of the driver's libraries is too old or too new for it. Install matching versions."};
    case version_missing:
      return {failed, if_no_device, "{file} lacks the version {version}, needed by {user}",
              "Update that library, or install a build of the driver for this system."};
    case shadowed:
      return {failed, if_no_device, "{taken} shadows the driver's own {own}, and lacks {lacking}",
              "Put its folder first: {variable}={folder:q}"};
    case held_by_process:
      return {failed, if_no_device,
              "this process already has {taken}, [which lacks {lacking}, |]where the driver needs "
              "{own}",
              "[{preload:n}Start the program with |Update the program, or move its copy away, so "
              "that it gets the other one.]"
              "[LD_LIBRARY_PATH={folder:q} |][LD_PRELOAD={preload:q}|]"};

    case another_loader:
      return {skipped, if_no_device, "{file} is an ICD loader, not a driver",
              "Name the driver's own library, or remove this entry."};
    case not_an_icd:
      return {failed, if_no_device, "{file} is not an OpenCL ICD: it has no {function}",
              "Name the driver's ICD library, or remove this entry."};
    case no_icd_extension:
      return {failed, if_no_device, "its platform does not list the cl_khr_icd extension",
              "To use it all the same, set OCL_ICD_ASSUME_ICD_EXTENSION=1 (which CLEAT_STRICT "
              "overrules)."};
    case broken_icd2:
      return {failed, if_no_device,
              "its cl_khr_icd 2.0 support is incomplete: a tag or a function is missing",
              "Update the driver."};
    case bad_platform:
      return {failed, if_no_device, "its platform has no dispatch table", "Update the driver."};
    case too_many_platforms:
      return {skipped, if_no_device, "it claims {count} platforms, and the limit is 256",
              "Update the driver."};
    case too_many_devices:
      return {skipped, always, "it claims {count} devices, and the limit is 4096 for each driver",
              "Update the driver, or have it offer fewer."};
    case driver_error:
      return {failed, if_no_device, "{call} returned {code:e}"};
    case no_platform:
      return {no_devices, never, "it offers no platform on this machine"};
    case no_device:
      return {no_devices, never, "it found no device on this machine"};
    case cannot_have_device:
      return {no_devices, never, "it is not loaded, since it cannot have a device here"};
    case device_node_denied:
      return {no_devices, if_no_device, "this user has no permission to open {nodes}",
              "[Join its group and log in again: sudo usermod -aG {groups:q} {account}|Ask the "
              "administrator for access; in a container, pass the device in.]"};
    case node_missing:
      return {no_devices, if_no_device, "the device node {node} is missing",
              "If the GPU was not ready yet, restart the program. In a container, pass it in. "
              "[{hint}|Otherwise reload the GPU's kernel module.]"};
    case no_kernel_module:
      return {no_devices, if_no_device,
              "the GPU at {address} has [the kernel module {bound}|no kernel module]",
              "It needs {modules}: install or load that, and look in dmesg if it fails. Then "
              "restart the program."};
    case no_hardware:
      return {no_devices, never, "no {hardware} is present",
              "If there should be one, pass it into this container or virtual machine."};
    case gpu_not_passed_in:
      return {no_devices, if_no_device,
              "this container sees the {gpu}, but the device node {node} is missing",
              "If the GPU was not ready yet, restart the program. Otherwise pass it in[, as with: "
              "docker run {options}|.]"};
    case module_version_differs:
      return {no_devices, if_no_device,
              "its library has the version {version}, and the running kernel module {module} has "
              "{running}",
              "After an update, restart the machine. Otherwise install one version of both."};
    case gpu_too_old:
      return {no_devices, if_no_device, "its newer releases do not serve the {gpu}", CLEAT_INSTALL};
    case no_gpu_under_wsl:
      return {no_devices, if_no_device, "the GPU that WSL passes in (/dev/dxg) is not served",
              "{hint}"};
    case small_bar:
      return {
          no_devices, if_no_device,
          "it warns that the processor can reach only a little of the GPU's memory (a small BAR)",
          "Turn on Resizable BAR and Above 4G Decoding in the firmware's (BIOS or UEFI) settings."};
    case all_in_place:
      return {no_devices, if_no_device,
              "Cleat does not know why, since its GPU, kernel module and device nodes are all in "
              "place" CLEAT_PRINTED,
              "[{hint}|Look in dmesg for an error, and see that this version serves that GPU.]"};
    case cause_unknown:
      return {no_devices, never, "Cleat does not know why" CLEAT_PRINTED};
    case hidden_by_variable:
      return {no_devices, if_no_device,
              "{variable} is set [to {value}|and empty], which can hide its devices",
              "Unset {variable}."};
    case variable_needed:
      return {no_devices, if_no_device, "it needs {variable} to offer one",
              "Set {variable}={value:q}"};
    case not_built_for:
      return {no_devices, if_no_device, "it was built without support for the {gpu}",
              "Use a newer build of it, or another driver."};
    case home_variable_unset:
      return {no_devices, if_no_device, "some of its releases cannot start without {variable}",
              "[Set {variable}={value:q}]"};
    case could_not_open:
      return {no_devices, if_no_device,
              "it tried to load {library}[ (for {user})], which was not found",
              "Install the package that provides it, or add its folder to LD_LIBRARY_PATH."};
    case could_not_load:
      return {no_devices, if_no_device, "it could not load {library}: {reason}",
              "Reinstall that library, in the version and architecture of the driver."};
    case driver_cache_unwritable:
      return {no_devices, if_no_device, "it cannot write its cache folder {folder}",
              "Set {variable} to a folder that this user can write."};
    case temporary_folder_unwritable:
      return {no_devices, if_no_device,
              "it cannot write the temporary folder {folder}, which may or may not be why",
              "Set TMPDIR to a folder that this user can write, and try again."};
    case gpu_without_driver:
      return {ok, never, "no driver serves the {gpu}", CLEAT_INSTALL};
    case gpu_unsupported:
      return {ok, never, "no driver serves the {gpu}", "None exists for it. " CLEAT_POCL};
    case gpu_needs_variable:
      return {ok, never, "{driver} does not offer the {gpu} unasked", "Set {variable}={value:q}"};
    case empty_platform_listed:
      return {ok, never, "the platform {platform} is listed, but has no device",
              "If a program stops at a platform with no device, set CLEAT_SKIP_EMPTY=1"};
    case same_device_twice:
      return {ok, never, "{device} is offered by both {kept} and {spare}",
              "If that is one device, leave one driver out with CLEAT_DRIVERS={spare:x}"};
    case same_device_unchecked:
      return {ok, never, "{device} is offered by both {first} and {second}",
              "If that is one device, `cleat check` says which driver can be left out."};
    case duplicate_device:
      return {ok, never, "{device} is offered by both {first} and {second}",
              "To list it once, set CLEAT_DEVICES={terms:q}"};
    case cpu_listed_first:
      return {ok, never, "OCL_ICD_FILENAMES puts {device} before the GPU {gpu}",
              "To list GPUs first, set OCL_ICD_PLATFORM_SORT=devices"};
    case slow_driver:
      return {ok, never, "{driver} takes {seconds} s to start",
              "[{hint}|If you do not need it, set CLEAT_DRIVERS={driver:x}]"};

    case crashed:
      return {Status::crashed, always,
              "it crashed with {signal} " CLEAT_WHERE "[, inside {library}]" CLEAT_LAST_WORDS,
              "[Update {library} and the driver, or leave the driver|Update or reinstall the "
              "driver, or leave it] out with CLEAT_DRIVERS={this:x}."};
    case exited:
      return {Status::crashed, always, "it called exit({status}) " CLEAT_WHERE CLEAT_LAST_WORDS,
              CLEAT_UPDATE};
    case vanished:
      return {Status::crashed, always, "it ended its process " CLEAT_WHERE CLEAT_LAST_WORDS,
              CLEAT_UPDATE};
    case threw:
      return {Status::crashed, always, "it threw a C++ exception while starting", CLEAT_UPDATE};
    case used_its_share:
      return {Status::hung, always,
              "it hung " CLEAT_WHERE
              ", or is slow: it took {milliseconds} ms, its share of the program's time "
              "limit" CLEAT_LAST_WORDS,
              "To see which, run: cleat check"};
    case hung:
      return {Status::hung, always,
              "it hung " CLEAT_WHERE " and timed out after {milliseconds} ms" CLEAT_LAST_WORDS,
              "If it is only slow, raise CLEAT_PROBE_TIMEOUT_MS; otherwise leave it out with "
              "CLEAT_DRIVERS={this:x}."};
    case died_on_extensions:
      return {ok, never, "it had answered the other questions",
              "It may work without that question: set OCL_ICD_ASSUME_ICD_EXTENSION=1"};
    case clash:
      return {Status::clash, always,
              "it clashes with {kept}: each loads alone, but not both in one process",
              "To use this one instead, set CLEAT_DRIVERS={kept:x}"};
    case superseded:
      return {skipped, never,
              "it is installed twice, the two cannot share a process, and {kept} is the one in use",
              "To use this one instead, set CLEAT_DRIVERS={kept:x}"};
    case library_clash:
      return {Status::clash, always, "this program has {held}, and the driver uses {own}",
              "Use builds of the two that agree on that library, or leave the driver out with "
              "CLEAT_DRIVERS={this:x}."};
    case died_in_program:
      return {ok, never, "this program has ended inside it",
              "If `cleat check` passes, the driver clashes with one of the program's libraries. "
              "Leave it out with CLEAT_DRIVERS={this:x}."};
    case works_alone:
      return {ok, never, "it works alone, but not beside the other drivers",
              "To use it alone, set CLEAT_DRIVERS={this:i}"};
    case replaces_signals:
      return {ok, never, "it replaces the program's handlers for {signals}",
              "If the program needs its own, set CLEAT_KEEP_SIGNALS=1"};
    case brings_llvm:
      return {ok, never,
              "it loads {library}, which can clash with another LLVM that a program opens later"};
    case not_rehearsed:
      return {skipped, if_no_device, "no child has tried it, so CLEAT_STRICT refuses it",
              "Allow child processes, or unset CLEAT_STRICT."};
    case probe_off:
      return {ok, never,
              "no child is started, as CLEAT_PROBE is off: drivers load in process, untested"};
    case no_child:
      return {ok, never,
              "no child process could be started[ ({error})]: drivers load in process, untested"};
    case child_refused:
      return {ok, never,
              "no child process could be started[ ({error})]: drivers load in process, untested",
              "A policy such as fapolicyd's may forbid it. Cleat tries again in an hour, or at: "
              "cleat check"};
    case child_silent:
      return {
          ok, never, CLEAT_GUARD_OFF "a child process said nothing for {milliseconds} ms",
          "A security product may be holding it. Cleat tries again in an hour, or at: cleat check"};
    case no_helper:
      return {ok, never, CLEAT_GUARD_OFF "{file} is missing", "Ship it beside the DLL."};
    case other_helper:
      return {ok, never, CLEAT_GUARD_OFF "{file} is of another build of Cleat",
              "Ship the one that came with the DLL."};
    case no_child_when_privileged:
      return {ok, never,
              "a set-uid program starts no child and ignores the cache: drivers load in process, "
              "untested"};
    case built_without_guard:
      return {ok, never,
              "this build of Cleat has no guard, and so starts no child process: drivers load in "
              "process, untested"};
    case confined_by_filter:
      return {ok, never,
              CLEAT_GUARD_OFF
              "this process has a seccomp filter of its own, or a service's or a snap's",
              CLEAT_CONSENT};
    case confined_by_namespace:
      return {ok, never, CLEAT_GUARD_OFF "this process has made a new PID namespace"};
    case confinement_unknown:
      return {ok, never, CLEAT_GUARD_OFF "/proc does not show whether this process is in a sandbox",
              CLEAT_CONSENT};
    case near_task_limit:
      return {ok, never, CLEAT_GUARD_OFF "this process is near its limit on tasks", CLEAT_CONSENT};
    case rehearsal_interrupted:
      return {
          ok, never,
          "this program was twice ended before the drivers had been tried, so they load untested",
          "Run `cleat` once, and let it finish."};
    case no_child_below_child:
      return {
          ok, never,
          "a driver started this program from Cleat's child: drivers load in process, untested"};
    case no_cache_when_privileged:
      return {ok, never, "the cache is ignored because this process is elevated"};
    case cache_unusable:
      return {
          ok, never,
          "the cache folder {folder} is not used: it must belong to this user and be writable by "
          "nobody else",
          "Set CLEAT_CACHE_DIR to such a folder, or every start is slow."};

    case no_temporary_folder:
      return {ok, never, "there is no temporary folder, and so no cache",
              "Set TEMP or CLEAT_CACHE_DIR, or every start is slow."};
    case cache_read_only:
      return {ok, never, "the cache folder {folder} is read-only",
              "Set CLEAT_CACHE_DIR to a folder that this user can write, or every start is slow."};

    case preloaded:
      return {Status::repaired, never, "preloaded {file}[ in place of {displaced}]"};
    case loaded_first:
      return {Status::repaired, never, "loaded first, because it does not work after {other}"};
    case listed_first:
      return {Status::repaired, never,
              "loaded and listed first, because listing its devices fails once {other} is loaded"};
    case loaded_last:
      return {Status::repaired, never, "loaded last, because it makes its libraries global"};
    case bound_deeply:
      return {Status::repaired, never,
              "bound to its own libraries first (RTLD_DEEPBIND), because it does not work "
              "[beside {held}|otherwise]"};
    case needs_library_path:
      return {failed, if_no_device,
              "it needs libraries from its own folders, and preloading them does not serve",
              "Start the program with LD_LIBRARY_PATH={folders:q}"};

    case denied:
      return {Status::denied, if_no_device, "it is denied by {place}[: {reason}]",
              "Use a driver that the rules allow, or change that rule."};
    case rules_left_out:
      return {ok, always, "{variable} replaces the search, so what {files} says does not apply",
              "Unset {variable}, or list their folder in OCL_ICD_VENDORS."};
    case rules_not_text:
      return {ok, always, "{file}: rules ignored: the file is not text", "Save it as UTF-8."};
    case rule_action:
      return {ok, always, "{place}: rule ignored: it starts with \"{word}\"",
              "Start it with allow or deny, or with hide, prefer or fallback."};
    case rule_field:
      return {ok, always, "{place}: rule ignored: \"{word}\" is not understood",
              "Use library=, platform=, vendor=, device=, name=, type=, version=, uuid=, pci=, "
              "program=, opencl>=, memory>=, has=, lacks= "
              "or reason=, and quote values that have spaces."};
    case rule_version:
      return {ok, always, "{place}: rule ignored: \"{word}\" is not a version",
              "Write version=535.104, version=525..535 or version<535."};
    case rule_type:
      return {
          ok, always, "{place}: rule ignored: \"{word}\" is not a type",
          "Use gpu, dgpu, igpu, cpu, accelerator or custom; with hide and prefer, also duplicate."};
    case rule_identity:
      return {ok, always, "{place}: rule ignored: \"{word}\" is not a UUID or PCI address",
              "Write uuid=8f3a2b10 or pci=01:00.0, as `cleat devices` shows them."};
    case rule_quote:
      return {ok, always, "{place}: rule ignored: a quote is not closed"};
    case rule_size:
      return {ok, always, "{place}: rule ignored: \"{word}\" is not a size",
              "Write memory>=512M or memory<1.5G."};
    case rule_extension:
      return {ok, always, "{place}: rule ignored: \"{word}\" is not one extension",
              "Write has=cl_khr_fp64, once for each."};

    case not_a_layer:
      return {failed, always, "{file} is not a layer: it has no {function}"};
    case layer_version:
      return {failed, always, "the layer has API version {version}, not 100"};
    case layer_init_failed:
      return {failed, always, "the layer's initialisation returned {code:e}"};

    case call_missing:
      return {ok, always, "the driver lacks {call}, so the call failed with CL_INVALID_OPERATION"};
    case call_failed:
      return {failed, never, "{call} returned {code:e}"};
    case device_busy:
      return {failed, never, "{call} returned {code:e}",
              "The device may be busy or full. Check again when no other program uses it."};
    case build_failed:
      return {failed, never, "clBuildProgram returned {code:e}; its log says: {log:l}"};
    case wrong_result:
      return {failed, never, "a kernel computed a wrong result: {found} instead of {wanted}",
              CLEAT_UPDATE};
    case hangs_at_exit:
      return {ok, never,
              "after running a kernel, its process hung at exit for over {milliseconds} ms",
              CLEAT_UPDATE};
    case not_checked:
      return {skipped, never, "it was not checked, because that needs a child process"};
    case check_not_shared:
      return {ok, never,
              "other users will not learn of this check, since {folder} cannot be written, or is "
              "not root's alone"};
    case device_withheld:
      return {ok, always, "the device {device} of {driver} is withheld: {reason}",
              "Update or reinstall the driver, or hide the device with CLEAT_DEVICES={term:x}"};
    case device_listed_last:
      return {ok, always, "the device {device} of {driver} is listed last: in a check, {reason}",
              "Run `cleat check` once it is mended, or hide it with CLEAT_DEVICES={term:x}"};
    case passed_over:
      return {ok, never, "the program asked for {terms}, and did not get {device}: {reason}"};
    case misses_terms:
      return {ok, never, "[it misses {missed}|no term matches it]"};
    case chosen_untested:
      return {ok, never, "the program was given {device} untested, since no child could try it"};
    case out_of_time:
      return {Status::hung, never,
              "the program's limit of {milliseconds} ms ran out[ while it waited for {driver}]"};
    case not_reached_in_time:
      return {skipped, never,
              "not tried: the program's limit of {milliseconds} ms ran out[ while it waited for "
              "{driver}]"};
    case ended_in_call:
      return {ok, never, "{program} ended [inside {call} of|while opening] {driver}, {age} ago"};
    case keeps_ending:
      return {ok, never,
              "{program} keeps ending inside {call} of {driver}, which passes "
              "Cleat's own test",
              "Unless you ended it yourself, [hide that driver's devices from it: cleat hide "
              "{term:q} --for {program:q}|start it without that driver, with "
              "CLEAT_DRIVERS={driver:x}]"};
    case waiting:
      return {ok, never, "waiting for {driver}"};
    case loading:
      return {ok, never, "loading {library}"};
    case child_started:
      return {ok, never, "starting a child for {drivers}", "[To run it by hand: {command}]"};
  }
  return {ok, never, ""};
}

std::string error_with_name(std::string_view code) {
  constexpr std::string_view names =
      " -1=DEVICE_NOT_FOUND -2=DEVICE_NOT_AVAILABLE -3=COMPILER_NOT_AVAILABLE"
      " -4=MEM_OBJECT_ALLOCATION_FAILURE -5=OUT_OF_RESOURCES -6=OUT_OF_HOST_MEMORY"
      " -11=BUILD_PROGRAM_FAILURE -30=INVALID_VALUE -32=INVALID_PLATFORM -33=INVALID_DEVICE"
      " -34=INVALID_CONTEXT -59=INVALID_OPERATION ";
  const size_t at = names.find(concat({" ", code, "="}));
  if (at == std::string_view::npos) return std::string(code);
  const auto name = names.substr(at + code.size() + 2);
  return concat({code, " (CL_", name.substr(0, name.find(' ')), ")"});
}

std::string_view fact_of(const Finding& finding, std::string_view name) {
  const Strings names = fact_names(finding.cause);
  const auto index =
      static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  return index < finding.facts.size() ? finding.facts[index] : std::string_view("?");
}

std::string first_error_in(std::string_view log) {
  const Strings lines = split(log, '\n');
  const auto error = std::ranges::find_if(
      lines, [](const std::string& line) { return contains(lower(line), "error"); });
  return std::string(trim(error != lines.end() ? *error : lines.front()).substr(0, 300));
}

void add_word(std::string& text, std::string_view word) {
  if (!os::conventions.shell_is_cmd) {
    text += shell_word(word);
    return;
  }
  // cmd's `set` would keep any quotes in the value, and takes them around the whole instead.
  const size_t start = text.ends_with('=') ? text.rfind(' ') + 1 : text.size();
  text = text.substr(0, start) + cmd_word(concat({text.substr(start), word}));
}

void add_styled(std::string& text, std::string_view fact, char style) {
  if (style == 'q') return add_word(text, fact);
  if (style == 'i' || style == 'x') {
    // A comma would end the pattern.
    return add_word(text, (style == 'x' ? "!" : "") + replace_all(fact, ",", "?"));
  }
  if (style == 'l') text += first_error_in(fact);
  if (style == 'e') text += error_with_name(fact);
  if (style == ' ') text += fact;
}

// Returns false if a fact was empty.
bool fill_facts(std::string& text, std::string_view form, const Finding& finding,
                std::string_view subject) {
  bool complete = true;
  for (size_t open = form.find('{'); open != std::string_view::npos; open = form.find('{')) {
    const size_t end = form.find_first_of(":}", open);
    const auto name = form.substr(open + 1, end - open - 1);
    const std::string_view fact = name == "this" ? subject : fact_of(finding, name);
    complete = complete && !fact.empty();
    text += form.substr(0, open);
    add_styled(text, fact, form[end] == ':' ? form[end + 1] : ' ');
    form.remove_prefix(form.find('}') + 1);
  }
  text += form;
  return complete;
}

std::string fill(std::string_view form, const Finding& finding, std::string_view subject) {
  std::string text;
  for (size_t open = form.find('['); open != std::string_view::npos; open = form.find('[')) {
    fill_facts(text, form.substr(0, open), finding, subject);
    const size_t close = form.find(']');
    for (const auto& choice : split(form.substr(open + 1, close - open - 1), '|')) {
      std::string part;
      if (!fill_facts(part, choice, finding, subject)) continue;
      text += part;
      break;
    }
    form.remove_prefix(close + 1);
  }
  fill_facts(text, form, finding, subject);
  return text;
}

std::string variable_set_by(std::string_view remedy, const Finding& finding) {
  for (const auto& word : split(remedy, ' ')) {
    if (word.starts_with("{variable}=")) return std::string(fact_of(finding, "variable"));
    if ((word.starts_with("CLEAT_") || word.starts_with("OCL_ICD_")) && contains(word, "=")) {
      return word.substr(0, word.find('='));
    }
  }
  return {};
}

}  // namespace

Strings fact_names(Cause cause) {
  constexpr std::string_view all =
#define CLEAT_CAUSE(name, ...) ";" #__VA_ARGS__
#include "base/causes.def"
#undef CLEAT_CAUSE
      ;
  return split_list(replace_all(split(all, ';')[static_cast<size_t>(cause)], ",", ""), ' ');
}

Message message_for(const Finding& finding, std::string_view subject) {
  const Template form = template_for(finding.cause);
  Message message{form.status, form.warn, fill(form.reason, finding, subject),
                  fill(form.remedy, finding, subject)};
  const std::string variable = variable_set_by(form.remedy, finding);
  // The part of the template that sets it may have been left out.
  if (contains(message.remedy, variable + "=")) message.variable = variable;
  return message;
}

std::string_view name_of_status(Status status) {
  constexpr std::array names = {"ok",   "repaired", "no-devices", "failed", "crashed",
                                "hung", "clash",    "denied",     "skipped"};
  return names[static_cast<size_t>(status)];
}

}  // namespace cleat
