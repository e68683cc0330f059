cmake_minimum_required(VERSION 3.22)
project(Cleat VERSION 0.1.0 DESCRIPTION "A drop-in OpenCL ICD loader that survives bad drivers"
  LANGUAGES C CXX)

include(GNUInstallDirs)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  # The build tree has the layout of an installation.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")
endif()
option(CLEAT_INSTALL "Install and package Cleat itself" ${PROJECT_IS_TOP_LEVEL})
option(CLEAT_BUILD_COMMAND "Build the cleat command, if CLI11 is installed" ${PROJECT_IS_TOP_LEVEL})
option(CLEAT_BUILD_FUZZER "Build the libFuzzer program instead of the tests (tests/fuzz/run.sh)" OFF)
option(CLEAT_UNITY_BUILD "Compile the library as one unit, which is faster and makes it smaller" ON)
option(CLEAT_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
set(CLEAT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(CLEAT_SYSTEM_VENDOR_FOLDERS "/etc/OpenCL/vendors" CACHE STRING "The system's folders of .icd files")
set(CLEAT_SYSTEM_LAYER_FOLDERS "/etc/OpenCL/layers" CACHE STRING "The system's folders of .lay files")

include(cmake/Dependencies.cmake)
include(cmake/CompilerOptions.cmake)
include(cmake/BuildConfig.cmake)
include(cmake/Exports.cmake)
include(cmake/CleatBundle.cmake)

if(WIN32)
  set(os windows)
  set(os_sources src/os/windows/devices.cpp src/os/windows/kernel_adapters.cpp
    src/os/windows/registry.cpp src/os/windows/win32.cpp)
else()
  set(os linux)
  set(os_sources src/os/linux/descriptor.cpp src/os/linux/memory.cpp)
endif()

set(cleat_sources
  ${os_sources}
  loader/cleat_functions.cpp
  loader/entry_points.cpp
  loader/header_checks.cpp
  loader/loader_info.cpp
  loader/routing.cpp
  loader/special_calls.cpp
  src/binary/binary.cpp
  src/binary/elf.cpp
  src/binary/image.cpp
  src/binary/linker_cache.cpp
  src/binary/pe.cpp
  src/discovery/candidate.cpp
  src/discovery/discovery.cpp
  src/discovery/host.cpp
  src/discovery/overlooked.cpp
  src/discovery/selection.cpp
  src/dispatch/fallbacks.cpp
  src/dispatch/late_tables.cpp
  src/dispatch/table.cpp
  src/dispatch/vetting.cpp
  src/linker/diagnosis.cpp
  src/linker/linker.cpp
  src/loading/layers.cpp
  src/loading/loading.cpp
  src/loading/open_driver.cpp
  src/loading/platform_order.cpp
  src/loading/query.cpp
  src/loading/start_driver.cpp
  src/os/${os}/child.cpp
  src/os/${os}/conventions.cpp
  src/os/${os}/exceptions.cpp
  src/os/${os}/files.cpp
  src/os/${os}/in_child.cpp
  src/os/${os}/machine.cpp
  src/os/${os}/modules.cpp
  src/os/${os}/private_folder.cpp
  src/os/${os}/process.cpp
  src/rehearsal/cache.cpp
  src/rehearsal/check.cpp
  src/rehearsal/child_main.cpp
  src/rehearsal/exercise.cpp
  src/rehearsal/plan.cpp
  src/rehearsal/planner.cpp
  src/rehearsal/repair.cpp
  src/rehearsal/stage.cpp
  src/rehearsal/transcript.cpp
  src/rehearsal/witness.cpp
  src/report/account.cpp
  src/report/escape.cpp
  src/report/finding.cpp
  src/report/json_report.cpp
  src/report/log.cpp
  src/report/report.cpp
  src/report/text_report.cpp
  src/report/wording.cpp
  src/rules/match.cpp
  src/rules/parse.cpp
  src/settings/environment.cpp
  src/settings/settings.cpp
  src/start_up.cpp
  src/support/archive.cpp
  src/support/path.cpp
  src/support/text.cpp
  src/support/text_file.cpp)
set_source_files_properties(loader/entry_points.cpp loader/header_checks.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

include(cmake/Libraries.cmake)

if(CLEAT_BUILD_COMMAND AND cleat_cli11_include)
  add_executable(cleat src/cli/main.cpp src/cli/report_command.cpp src/cli/which_command.cpp
    src/os/${os}/console.cpp)
  target_link_libraries(cleat PRIVATE cleat_opencl_static)
  cleat_compile_as_core(cleat)
  cleat_link_self_contained(cleat)
  target_include_directories(cleat SYSTEM PRIVATE "${cleat_cli11_include}")
  add_dependencies(cleat cleat_opencl)
elseif(CLEAT_BUILD_COMMAND)
  message(STATUS "CLI11 was not found (Debian: libcli11-dev), so the cleat command is left out")
endif()

if(CLEAT_INSTALL)
  include(cmake/Install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
