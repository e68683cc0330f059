add_suite(package_tests MANUAL
  conda_test.cpp debian_test.cpp managers_test.cpp packages_test.cpp private_test.cpp rpm_test.cpp static_test.cpp
  wheel_test.cpp)

# The tests build these as other projects would. This is so that clang-tidy sees them.
add_library(consumers OBJECT EXCLUDE_FROM_ALL host.c user.c "${PROJECT_SOURCE_DIR}/examples/plugin/squares.c")
cleat_compile_as_test_program(consumers)
