// When preloads are sought, and used.
#include "guard/policy/preloading.h"

#include "unit/policy/machines.h"

namespace cleat {
namespace {

TEST(PolicyOnPreloads, TheWorseADriverDoesTheLessItsFilesMustShow) {
  const std::vector<std::pair<DriverCondition, SignNeeded>> rows = {
      {{}, SignNeeded::shadow_that_lacks_symbol},
      {{.is_thorough = true}, SignNeeded::shadowed_library},
      {{.alone = Grade::no_device, .lacks_hardware = true}, SignNeeded::shadowed_library},
      {{.alone = Grade::no_device}, SignNeeded::any_own_library},
      {{.alone = Grade::dead}, SignNeeded::any_own_library},
      {{.is_dlopen_wrapped = true}, SignNeeded::any_own_library},
      {{.alone = Grade::dead, .is_strict = true}, SignNeeded::never_look},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(sign_needed(rows[at].first), rows[at].second) << "row " << at;
  }
}

TEST(PolicyOnPreloads, AnotherCopyThatHasEverySymbolMayBeTheUsersChoice) {
  EXPECT_EQ(need_for(UnaidedCopy::its_own), PreloadNeed::none);
  EXPECT_EQ(need_for(UnaidedCopy::another), PreloadNeed::doubtful);
  EXPECT_EQ(need_for(UnaidedCopy::another_that_lacks_symbol), PreloadNeed::certain);
  EXPECT_EQ(need_for(UnaidedCopy::none), PreloadNeed::certain);
}

TEST(PolicyOnPreloads, TheDriverMustLoadWithItsOwnLibrariesAndNotHang) {
  const ChildReport listed = report_of({with_cpu()});
  EXPECT_TRUE(is_worth_comparing(listed));
  EXPECT_TRUE(is_worth_comparing(report_of({with_no_platform()})));
  EXPECT_TRUE(is_worth_comparing(with_death(listed, {.device = DevicePlace()})));
  EXPECT_FALSE(
      is_worth_comparing(with_death(listed, {.kind = Death::Kind::hang, .device = DevicePlace()})));
  EXPECT_FALSE(is_worth_comparing(with_death(listed, {})));
}

TEST(PolicyOnPreloads, ADrawGoesToItsOwnLibrariesOnlyIfTheOthersMayFailLater) {
  const Score good{Grade::has_device};
  const Score bad{Grade::no_device};
  EXPECT_TRUE(are_own_libraries_better(good, bad, false));
  EXPECT_FALSE(are_own_libraries_better(good, good, false));
  EXPECT_TRUE(are_own_libraries_better(good, good, true));
  EXPECT_FALSE(are_own_libraries_better(bad, good, true));
  const Score further{Grade::has_device, 3};
  EXPECT_TRUE(are_own_libraries_better(further, good, false));
  EXPECT_FALSE(are_own_libraries_better(good, further, true));
}

}  // namespace
}  // namespace cleat
