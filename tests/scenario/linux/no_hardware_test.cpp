// A driver that cannot have a device is neither loaded nor listed.
#include "harness/made_up_system.h"

namespace harness {
namespace {

struct NoHardware : MadeUpSystem {
  NoHardware() { machine.set("CLEAT_ADOPT", "0"); }

  size_t loads() const { return mesa.journal("app constructor").size(); }

  const Fake good = machine.install("good");
  const Fake mesa = install_imitation("libRusticlOpenCL.so.1", {"cpus=0"});
};

TEST_F(NoHardware, ItIsNotLoadedAndOneChildServesAll) {
  const auto intel = install_imitation("libigdrcl.so", {"error=-6"});
  const auto unknown = machine.install("unknown", {"cpus=0"});
  for (int start = 0; start < 2; ++start) {
    const auto story = run({"list", "devices", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre("good"));
    EXPECT_THAT(story.devices(), ElementsAre("good device"));
    EXPECT_EQ(story.driver("RusticlOpenCL.icd", "status"), "no-devices");
    EXPECT_EQ(story.driver("RusticlOpenCL.icd", "platforms/0/name"), "RusticlOpenCL");
    EXPECT_EQ(story.driver("RusticlOpenCL.icd", "offered"), "false");
    EXPECT_THAT(story.driver("igdrcl.icd", "reason"), HasSubstr("returned -6"));
  }
  EXPECT_THAT(mesa.did_in_app(), IsEmpty());
  EXPECT_THAT(intel.did_in_app(), IsEmpty());
  EXPECT_EQ(unknown.journal("app constructor").size(), 2);
  for (const auto* driver : {&good, &intel, &unknown}) EXPECT_EQ(driver->children(), 1);
  // The files beside this one are named like libraries, which a sanitizer's dlopen could miss.
  EXPECT_EQ(mesa.children(), target().sanitized ? 2 : 1);
}

TEST_F(NoHardware, ItIsLoadedWhereItsPlatformHoldsAnIndex) {
  const Variables usual = machine.variables;
  for (const auto& [name, value] : Variables{{"CLEAT_DRIVERS", "Rusticl*,*"},
                                             {"OCL_ICD_FILENAMES", mesa.spelled()},
                                             {"OCL_ICD_PLATFORM_SORT", "none"}}) {
    machine.variables = usual;
    machine.set(name, value);
    for (int start = 0; start < 2; ++start) {
      EXPECT_THAT(run({"list"}).platforms(), ElementsAre("RusticlOpenCL", "good")) << name;
    }
    const size_t earlier_loads = loads();
    machine.set("CLEAT_SKIP_EMPTY", "1");
    EXPECT_THAT(run({"list"}).platforms(), ElementsAre("good")) << name;
    EXPECT_EQ(loads(), earlier_loads) << name;
  }
}

TEST_F(NoHardware, SkipEmptyZeroLoadsEveryDriver) {
  const auto intel = install_imitation("libigdrcl.so", {"error=-6"});
  machine.set("CLEAT_SKIP_EMPTY", "0");
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("good", "RusticlOpenCL"));
  EXPECT_THAT(intel.did_in_app(), Contains("constructor"));
}

TEST_F(NoHardware, OneWithoutAPlatformIsNoReasonToStartTheOnlyOther) {
  mesa.configure({"error=-6"});
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(run({"list"}).platforms(), ElementsAre("good"));
  }
  EXPECT_THAT(good.did_in_app(), Not(Contains("device_ids")));
  EXPECT_EQ(loads(), 0);
}

TEST_F(NoHardware, UnderOnCrashItsLackOfDevicesIsNoReasonForAChild) {
  hide_real_drivers();
  fs::remove(machine.vendors / "good.icd");
  mesa.configure({"error=-1001"});
  machine.set("CLEAT_PROBE", "on-crash");
  for (int start = 0; start < 2; ++start) run({"list"});
  EXPECT_EQ(mesa.children(), 0);
  add_gpu("0000:01:00.0", "1002", "amdgpu");
  for (int start = 0; start < 2; ++start) run({"list"});
  EXPECT_NE(mesa.children(), 0);
}

TEST_F(NoHardware, HardwareOrAVariableThatAppearsBetweenTwoStartsIsNoticed) {
  run({"list"});
  const auto children = mesa.children();
  mesa.configure({"gpus=1", "cpus=0"});
  const auto offers_gpu = [&] { return run({"devices"}).devices().size() == 2; };
  EXPECT_FALSE(offers_gpu());

  add_gpu("0000:01:00.0", "1002", "amdgpu");  // which the cached plan does not notice
  EXPECT_TRUE(offers_gpu());
  EXPECT_EQ(mesa.children(), children);
  fs::remove_all(machine.root / "bus/pci/devices/0000:01:00.0");

  // Now the rehearsals see no device either, so that only the second sign can tell.
  mesa.configure(fault("empty", "device_ids", {"gpus=1", "cpus=0", "fault_where=child"}));
  add_node("dri/renderD128");
  EXPECT_TRUE(offers_gpu());
  fs::remove(machine.root / "dev/dri/renderD128");
  machine.set("RUSTICL_ENABLE", "llvmpipe");
  EXPECT_TRUE(offers_gpu());
}

TEST_F(NoHardware, ADriverThatTurnsOutToBeNeededIsFirstTriedAfterTheOthers) {
  run({"list"});
  good.configure({"cpus=0", "mark=good"});
  mesa.configure(fault("abort", "constructor", {"fault_after=good"}));
  EXPECT_THAT(run({"list"}).log, HasSubstr("RusticlOpenCL.icd is withheld"));
  EXPECT_EQ(loads(), 0);
}

TEST_F(NoHardware, IfNoDriverHasADeviceAllAreLoaded) {
  run({"list"});
  good.configure({"error=-1001"});
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("RusticlOpenCL"));
  EXPECT_EQ(loads(), 1);
  fs::remove(machine.vendors / "good.icd");
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("RusticlOpenCL"));
  EXPECT_EQ(loads(), 2);
}

}  // namespace
}  // namespace harness
