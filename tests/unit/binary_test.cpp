// The ELF reader and the model of the dynamic linker, against the real tools.
#include <elf.h>

#include <cstring>

#include "harness/real_drivers.h"
#include "loader/linker/diagnosis.h"

namespace harness {
namespace {

using cleat::Cause;
using cleat::Detail;

Strings names_of(const std::vector<cleat::Symbol>& symbols) {
  Strings names;
  for (const auto& symbol : symbols) names.push_back(symbol.name);
  cleat::sort_unique(names);
  return names;
}

TEST(Elf, SymbolsAreThoseThatNmLists) {
  for (const auto& file : {system_library("libstdc++.so.6"), target().library("helper_with_deep"),
                           target().program("client")}) {
    std::vector<cleat::Symbol> defined;
    std::vector<cleat::Symbol> undefined;
    for (const auto& line :
         Machine().tool({"nm", "-D", "--without-symbol-versions", file}).lines()) {
      if (line[17] != 'w') {
        (line[17] == 'U' ? undefined : defined).push_back({line.substr(19), {}, {}});
      }
    }
    const auto binary = cleat::read_binary(file, Detail::symbols);
    EXPECT_EQ(names_of(binary->exports), names_of(defined)) << file;
    EXPECT_EQ(names_of(binary->imports), names_of(undefined)) << file;
  }
}

TEST(Elf, WeakExportsAreToldFromTheOthers) {
  const auto exports =
      cleat::read_binary(system_library("libstdc++.so.6"), Detail::symbols)->exports;
  const auto named = [](const char* name, bool is_weak) {
    return Contains(
        AllOf(Field(&cleat::Symbol::name, name), Field(&cleat::Symbol::is_weak, is_weak)));
  };
  EXPECT_THAT(exports, named("__cxa_throw", false));
  EXPECT_THAT(exports, named("_ZNSolsEi", true));  // ostream's operator<<(int)
}

TEST(Elf, TheModelFindsWhatLddFinds) {
  const std::string program = "/usr/bin/make";
  const std::string listing = Machine().tool({"ldd", program}).out;
  const auto closure = cleat::Linker({}).closure(program);
  ASSERT_THAT(closure, SizeIs(Gt(2)));
  for (size_t index = 1; index < closure.size(); ++index) {
    if (closure[index].name.starts_with("ld-")) continue;
    EXPECT_THAT(listing, HasSubstr(closure[index].name + " => " + closure[index].path));
  }
}

TEST(Elf, AVersionThatNoLibraryHasIsNamed) {
  const Machine machine;
  std::string bytes = read_file(target().library("fake_driver"));
  const size_t at = bytes.find("GLIBC_2.");
  bytes[at + 6] = '9';
  write_file(machine.root / "libnew.so", bytes);
  cleat::Linker linker({});
  const auto finding =
      cleat::predict_load_failure(machine.root / "libnew.so", linker, cleat::os::Confinement::none);
  EXPECT_EQ(finding.cause, Cause::version_missing);
  EXPECT_THAT(finding.facts, ElementsAre(HasSubstr(".so"), bytes.c_str() + at, "libnew.so"));
}

TEST(Elf, LibrariesThatNeedEachOtherAreListedOnce) {
  const Machine machine;
  for (const auto& [name, other] : {std::pair("liba.so", "libb.so"), {"libb.so", "liba.so"}}) {
    const fs::path file = Machine::copy(target().library("helper"), machine.root / name);
    machine.tool({"patchelf", "--add-needed", other, file});
    machine.tool({"patchelf", "--set-soname", name, file});
  }
  Strings names;
  for (const auto& dependency : cleat::Linker({}).closure(machine.root / "liba.so")) {
    names.push_back(dependency.name);
  }
  EXPECT_THAT(names, AllOf(Contains("liba.so").Times(1), Contains("libb.so").Times(1)));
}

struct DamagedElf : Test {
  template <class Type>
  Type& at(size_t offset) {
    return *reinterpret_cast<Type*>(bytes.data() + offset);
  }

  Elf64_Phdr& last_segment(Elf64_Word type) {
    auto* segment = &at<Elf64_Phdr>(at<Elf64_Ehdr>(0).e_phoff) + at<Elf64_Ehdr>(0).e_phnum;
    while ((--segment)->p_type != type) {
    }
    return *segment;
  }

  // These tables lie in the first segment, where addresses are file offsets.
  Elf64_Xword& dynamic_value(Elf64_Sxword tag) {
    auto* entry = &at<Elf64_Dyn>(last_segment(PT_DYNAMIC).p_offset);
    while (entry->d_tag != tag) ++entry;
    return entry->d_un.d_val;
  }

  Cause verdict() const { return cleat::parse_binary(bytes, Detail::symbols).failure().cause; }

  std::string bytes = read_file(target().library("helper_with_deep"));
};

TEST_F(DamagedElf, EveryCutBeforeTheLastSegmentsEndIsRefused) {
  const size_t end = last_segment(PT_LOAD).p_offset + last_segment(PT_LOAD).p_filesz;
  EXPECT_TRUE(cleat::parse_binary(bytes.substr(0, end), Detail::symbols));
  for (size_t length = end - 1; length >= 4; length -= length > 100 ? 7 : 1) {
    ASSERT_EQ(cleat::parse_binary(bytes.substr(0, length), Detail::header).failure().cause,
              Cause::truncated)
        << length;
  }
}

TEST_F(DamagedElf, AHugeSegmentIsRefused) {
  last_segment(PT_LOAD).p_filesz = UINT64_MAX - 100;
  EXPECT_EQ(verdict(), Cause::truncated);
}

TEST_F(DamagedElf, AHugeHashTableIsRefused) {
  at<Elf64_Word>(dynamic_value(DT_GNU_HASH)) = UINT32_MAX;
  EXPECT_NE(verdict(), Cause::none);
}

TEST_F(DamagedElf, AVersionChainThatLeadsBackIsRefused) {
  // The second record is a sound copy of the first, so that only the cycle is wrong.
  const size_t first = dynamic_value(DT_VERNEED);
  const size_t second = bytes.size() / 16 * 16 + 16;
  bytes.resize(second + 64);
  Elf64_Verneed& copy = at<Elf64_Verneed>(second) = at<Elf64_Verneed>(first);
  at<Elf64_Vernaux>(second + copy.vn_aux) = at<Elf64_Vernaux>(first + copy.vn_aux);
  at<Elf64_Vernaux>(second + copy.vn_aux).vna_next = copy.vn_next = 0;
  at<Elf64_Verneed>(first).vn_next = static_cast<Elf64_Word>(second - first);
  ASSERT_EQ(verdict(), Cause::none);
  copy.vn_next = static_cast<Elf64_Word>(first - second);
  EXPECT_EQ(verdict(), Cause::malformed);
}

TEST_F(DamagedElf, AStringTableOutsideTheFileIsRefused) {
  dynamic_value(DT_STRTAB) = UINT64_MAX;
  EXPECT_EQ(verdict(), Cause::malformed);
}

// The words are glibc's. Only 2.41 and later refuse by default.
TEST(LoadFailure, ARefusedExecutableStackIsNamed) {
  cleat::Linker linker({});
  const cleat::Finding finding = cleat::explain_load_failure(
      target().library("helper_with_executable_stack"),
      "libold.so: cannot enable executable stack as shared object requires: Invalid argument",
      linker, cleat::os::Confinement::none);
  EXPECT_EQ(finding.cause, cleat::Cause::needs_executable_stack);
  EXPECT_THAT(finding.facts, ElementsAre("libold.so"));
}

}  // namespace
}  // namespace harness
