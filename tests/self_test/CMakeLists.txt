# The target self_test_zip: the portable scenarios as a Windows program, with all that they need.
find_path(CLEAT_GOOGLETEST_SOURCE googlemock/src/gmock-all.cc PATHS /usr/src/googletest
  NO_CMAKE_FIND_ROOT_PATH DOC "GoogleTest's source, for the self-test")
find_path(CLEAT_JSON_INCLUDE_DIR nlohmann/json.hpp PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH)
if(NOT CLEAT_GOOGLETEST_SOURCE OR NOT CLEAT_JSON_INCLUDE_DIR)
  message(STATUS "The self-test is left out. It needs GoogleTest's source and nlohmann/json.")
  return()
endif()
cleat_isolate_headers(json_include "${CLEAT_JSON_INCLUDE_DIR}" nlohmann)

set(google googletest googlemock googletest/include googlemock/include)
list(TRANSFORM google PREPEND "${CLEAT_GOOGLETEST_SOURCE}/")
set(google_sources googletest/src/gtest-all.cc googlemock/src/gmock-all.cc)
list(TRANSFORM google_sources PREPEND "${CLEAT_GOOGLETEST_SOURCE}/")
add_library(googletest STATIC ${google_sources})
target_include_directories(googletest SYSTEM PUBLIC ${google} "${json_include}")
target_compile_options(googletest PRIVATE -w -O0)
set_target_properties(googletest PROPERTIES UNITY_BUILD ON)

cleat_add_harness(machine.cpp process.cpp system_windows.cpp target.cpp)
target_compile_definitions(harness PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
target_link_libraries(harness PUBLIC googletest)

add_executable(scenarios main.cpp ${portable_scenarios})
target_link_libraries(scenarios PRIVATE harness)
set_target_properties(scenarios PROPERTIES UNITY_BUILD ${CLEAT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 9)
add_executable(compare_loaders compare_loaders.cpp)
foreach(program IN ITEMS scenarios compare_loaders)
  cleat_compile_as_test_program(${program})
endforeach()

set(folder "${CMAKE_CURRENT_BINARY_DIR}/cleat-self-test")
set(product cleat_opencl cleat_helper cleat cleat_trace)
set(testing scenarios compare_loaders client fallback fake_driver fake_driver_like_a_loader
  fake_driver_with_helper fake_layer fake_old_layer helper helper_faulting helper_newer helper_without_at_once)
list(TRANSFORM product REPLACE ".+" "$<TARGET_FILE:\\0>")
list(TRANSFORM testing REPLACE ".+" "$<TARGET_FILE:\\0>")
add_custom_target(self_test_zip VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/bin" "${folder}/testing"
  COMMAND "${CMAKE_COMMAND}" -E copy ${product} "${folder}/bin"
  COMMAND "${CMAKE_COMMAND}" -E copy ${testing} "${folder}/testing"
  COMMAND "${CMAKE_COMMAND}" -E copy_directory "${PROJECT_SOURCE_DIR}/vendors" "${folder}/vendors"
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/self-test.cmd" "${PROJECT_SOURCE_DIR}/LICENSE" "${folder}"
  COMMAND "${CMAKE_COMMAND}" -E tar cf "${PROJECT_BINARY_DIR}/cleat-self-test.zip" --format=zip cleat-self-test
  DEPENDS ${product} ${testing})
