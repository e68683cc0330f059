# A build for another system makes only the fakes and clients. The test programs of the native
# build then drive them, under Wine or qemu if need be.
option(CLEAT_ONLY_TEST_CLIENTS "Build only what the native tests drive" ${CMAKE_CROSSCOMPILING})

set(fuzz_targets fuzz/targets.cpp "${PROJECT_SOURCE_DIR}/src/command/rule_writing.cpp")
if(CLEAT_BUILD_FUZZER)
  add_executable(fuzzer fuzz/fuzzer.cpp ${fuzz_targets} ${cleat_guarded_objects})
  cleat_compile_as_core(fuzzer)
  target_include_directories(fuzzer PRIVATE .)
  target_link_libraries(fuzzer PRIVATE ${cleat_system_libraries} -fsanitize=fuzzer)
  return()
endif()

# Self-contained like a C program, so that it pins no libstdc++.
function(cleat_compile_as_test_program target)
  target_include_directories(${target} PRIVATE
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/tests")
  target_include_directories(${target} SYSTEM PRIVATE "${cleat_opencl_include}")
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")
  target_compile_options(${target} PRIVATE -O0)
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
    target_link_options(${target} PRIVATE -static)
  else()
    target_link_options(${target} PRIVATE ${cleat_hidden_runtime})
    target_link_libraries(${target} PRIVATE ${cleat_system_libraries})
  endif()
  target_link_options(${target} PRIVATE -s LINKER:--gc-sections)
endfunction()

add_subdirectory(fakes)
add_subdirectory(clients)
add_dependencies(client cleat_trace)

# These pass on every target: natively, under Wine and qemu, and in the self-test.
file(GLOB portable_scenarios CONFIGURE_DEPENDS scenario/*_test.cpp)
function(cleat_add_harness)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/tests/harness/")
  add_library(harness STATIC ${ARGN})
  target_include_directories(harness PUBLIC "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
  target_include_directories(harness SYSTEM PUBLIC "${cleat_opencl_include}")
  target_compile_definitions(harness PRIVATE
    SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}"
    LIBRARY_FOLDER="$<TARGET_FILE_DIR:cleat_opencl>" SANITIZERS="${CLEAT_SANITIZE}"
    HAS_GUARD=$<BOOL:${CLEAT_GUARD}> LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
  target_compile_options(harness PUBLIC -O0)
  set_target_properties(harness PROPERTIES UNITY_BUILD ${CLEAT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
endfunction()
if(MINGW AND CLEAT_GUARD AND TARGET cleat)
  add_subdirectory(self_test EXCLUDE_FROM_ALL)
endif()
if(CLEAT_ONLY_TEST_CLIENTS OR WIN32)
  return()
endif()

# So that clang-tidy sees it.
add_library(other_libc OBJECT EXCLUDE_FROM_ALL
  "${PROJECT_SOURCE_DIR}/src/os/linux/${other_libc}.cpp" "${PROJECT_SOURCE_DIR}/src/guard/os/linux/${other_libc}.cpp")
cleat_compile_as_core(other_libc)

add_library(exit_with_counts OBJECT EXCLUDE_FROM_ALL harness/exit_with_counts.c)
set_target_properties(exit_with_counts PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
if(CLEAT_COVERAGE)
  foreach(target IN ITEMS cleat_opencl cleat)
    target_link_libraries(${target} PRIVATE exit_with_counts)
    target_link_options(${target} PRIVATE LINKER:--wrap=_exit,--wrap=execvpe)
  endforeach()
endif()

find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

cleat_add_harness(machine.cpp made_up_system.cpp process.cpp real_drivers.cpp system_linux.cpp target.cpp)
target_link_libraries(harness PUBLIC GTest::gmock_main nlohmann_json::nlohmann_json)

# The scenarios that hold for a plain loader too. CTest labels them SUITE_plain.
set(plain_scenarios Calls.* Tables* Fallbacks.* Layers.* Listing.* StackedDriver.* Discovery.* Controls.* Rules.* DeviceRules.*
  Devices.* Requirements.* Trace.* SettingsFile.* Choices.* Relocation.* Programs.Clinfo Programs.Pyopencl PlainBuild.*)
set(but_not Calls.ADriverMayCall* Controls.Quiet* Controls.LogLevels* Rules.EachField*
  Devices.ADriverWithNoChosen* Devices.AStalePlan* Devices.Dying* Devices.AllowAndDeny* DeviceRules.AnAddress*
  Discovery.PathsMay* Discovery.Duplicates* Discovery.Custom* Fallbacks.AKhrForm*
  Tables.ADriverThatDeclaresLess* Choices.TheSiteOutranks*)
list(JOIN plain_scenarios ":" plain_scenarios)
list(JOIN but_not ":" but_not)

function(add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 option MANUAL "" "")
  add_executable(${name} ${option_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE harness)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${CLEAT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/testing")
  if(option_MANUAL)
    return()
  endif()
  set(options NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 LABELS)
  gtest_discover_tests(${name} TEST_FILTER "${plain_scenarios}-${but_not}" ${options} ${name}_plain)
  if(CLEAT_GUARD)
    gtest_discover_tests(${name} TEST_FILTER "${but_not}" ${options} ${name})
    gtest_discover_tests(${name} TEST_FILTER "-${plain_scenarios}" ${options} ${name})
  endif()
endfunction()

add_suite(portable_tests ${portable_scenarios})

# What a distribution's build runs. It needs no root and no real driver.
add_custom_target(package_check USES_TERMINAL
  COMMAND "${CMAKE_CTEST_COMMAND}" -L portable_tests --output-on-failure --no-tests=error -j 2)
get_property(fakes DIRECTORY fakes PROPERTY BUILDSYSTEM_TARGETS)
add_dependencies(package_check portable_tests cleat client fallback ${fakes})

add_suite(linux_tests
  scenario/linux/board_test.cpp
  scenario/linux/bundle_command_test.cpp
  scenario/linux/child_test.cpp
  scenario/linux/choices_test.cpp
  scenario/linux/choose_limit_test.cpp
  scenario/linux/choosing_threads_test.cpp
  scenario/linux/clash_test.cpp
  scenario/linux/command_test.cpp
  scenario/linux/confined_test.cpp
  scenario/linux/device_commands_test.cpp
  scenario/linux/diagnosis_test.cpp
  scenario/linux/environments_test.cpp
  scenario/linux/finding_test.cpp
  scenario/linux/full_disk_test.cpp
  scenario/linux/given_libraries_test.cpp
  scenario/linux/gpus_test.cpp
  scenario/linux/history_test.cpp
  scenario/linux/homes_test.cpp
  scenario/linux/hosts_test.cpp
  scenario/linux/install_advice_test.cpp
  scenario/linux/isolation_test.cpp
  scenario/linux/no_hardware_test.cpp
  scenario/linux/other_programs_test.cpp
  scenario/linux/remedies_test.cpp
  scenario/linux/repair_test.cpp
  scenario/linux/roots_check_test.cpp
  scenario/linux/short_report_test.cpp
  scenario/linux/system_test.cpp
  scenario/linux/trial_test.cpp)

add_suite(unit_tests
  unit/binary_test.cpp
  unit/cache_test.cpp
  unit/confinement_test.cpp
  unit/parsers_test.cpp
  unit/planner_test.cpp
  unit/policy/adoption_test.cpp
  unit/policy/by_plan_test.cpp
  unit/policy/checks_test.cpp
  unit/policy/choosing_test.cpp
  unit/policy/decide_test.cpp
  unit/policy/endings_test.cpp
  unit/policy/keeping_test.cpp
  unit/policy/modes_test.cpp
  unit/policy/ordering_test.cpp
  unit/policy/outcome_test.cpp
  unit/policy/preloading_test.cpp
  unit/remedies_test.cpp
  unit/report_parts_test.cpp
  unit/selector_test.cpp
  ${fuzz_targets}
  ${cleat_guarded_objects})
cleat_compile_as_core(unit_tests)
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE ${cleat_system_libraries})

if(CLEAT_SANITIZE)
  return()  # other people's programs cannot load a sanitized library
endif()

add_suite(real_tests
  scenario/real/devices_test.cpp
  scenario/real/differential_test.cpp
  scenario/real/drivers_test.cpp
  scenario/real/healthy_hosts_test.cpp
  scenario/real/library_test.cpp
  scenario/real/manual_test.cpp
  scenario/real/plain_test.cpp
  scenario/real/programs_test.cpp
  scenario/real/released_test.cpp
  scenario/real/report_test.cpp
  scenario/real/run_test.cpp
  scenario/real/old_runtime_test.cpp scenario/real/trace_programs_test.cpp)

# .ci/run drives these, since they need a cross build or take minutes.
add_suite(windows_tests MANUAL
  scenario/windows/choices_test.cpp
  scenario/windows/msvc_test.cpp
  scenario/windows/real_drivers_test.cpp
  scenario/windows/rules_test.cpp
  scenario/windows/self_test_test.cpp
  scenario/windows/windows_test.cpp)
add_suite(newer_drivers_tests MANUAL scenario/real/newer_drivers_test.cpp)
add_suite(comparison_tests MANUAL scenario/real/comparison_test.cpp)
add_subdirectory(scenario/packages)

add_subdirectory(bench)
