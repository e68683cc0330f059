// The scenarios' main(). It makes the file that CLEAT_SELF_TEST_PASSED names only if every scenario
// that was expected has run and none has failed. An exit status could not show that: cmd leaves it
// at 0 if it cannot start a program.
#include <gmock/gmock.h>

#include "harness/process.h"
#include "harness/target.h"

int main(int count, char** arguments) {
  // Only an argument narrows what is expected, and not a variable such as GTEST_FILTER.
  const bool is_narrowed = count > 1;
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleMock(&count, arguments);
  const int status = RUN_ALL_TESTS();

  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  const int expected = is_narrowed ? tests.test_to_run_count() : tests.total_test_count();
  int passed = 0;
  for (int suite = 0; suite < tests.total_test_suite_count(); ++suite) {
    for (int test = 0; test < tests.GetTestSuite(suite)->total_test_count(); ++test) {
      const testing::TestResult& result = *tests.GetTestSuite(suite)->GetTestInfo(test)->result();
      const bool has_run = result.start_timestamp() != 0;
      passed += has_run && result.Passed() ? 1 : 0;
    }
  }
  const std::string words =
      std::to_string(passed) + " of " + std::to_string(expected) + " scenarios passed.\n";
  std::fputs(words.c_str(), stdout);
  if (status != 0 || expected == 0 || passed != expected) return 1;
  const std::string proof = harness::own_variable("CLEAT_SELF_TEST_PASSED");
  if (!proof.empty()) harness::write_file(std::u8string(proof.begin(), proof.end()), words);
  return 0;
}
