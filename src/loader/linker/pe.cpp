// Reads Windows programs and DLLs. Offsets are those of the PE format's specification.
#include "loader/linker/image.h"

namespace cleat {
namespace {

std::string pe_processor(uint64_t machine) {
  switch (machine) {
    case 0x014C:
      return "x86";
    case 0x01C4:
      return "arm";
    case 0x8664:
      return "x86-64";
    case 0xAA64:
      return "aarch64";
    default:
      return concat({"machine 0x", hexadecimal(machine, 4)});
  }
}

std::string text_at_address(Image& image, uint64_t address) {
  return image.text(image.offset_of(address));
}

// The export directory has Name at 12, NumberOfNames at 24 and AddressOfNames at 32.
void read_pe_exports(Image& image, uint64_t directory, Detail detail, Binary& binary) {
  binary.soname = text_at_address(image, image.number(directory + 12, 4));
  const uint64_t count = image.number(directory + 24, 4);
  if (detail < Detail::symbols || count == 0) return;
  const uint64_t names = image.offset_of(image.number(directory + 32, 4));
  for (uint64_t index = 0; index < count && image.ok(); ++index) {
    binary.exports.push_back({text_at_address(image, image.number(names + 4 * index, 4)), {}, {}});
  }
}

// Each descriptor has 20 bytes: OriginalFirstThunk at 0, Name at 12 and FirstThunk at 16. A
// symbol's name follows a hint of 2 bytes. Delay-loaded imports are left out, since no load fails
// on those.
void read_pe_imports(Image& image, uint64_t at, size_t width, Detail detail, Binary& binary) {
  for (; image.number(at + 12, 4) != 0; at += 20) {
    const std::string library = text_at_address(image, image.number(at + 12, 4));
    if (library.size() > 255) image.fail(Cause::malformed);
    // API sets are names that the system resolves, not files.
    if (glob_matches("api-ms-*", library) || glob_matches("ext-ms-*", library)) continue;
    binary.needed.push_back(library);
    if (detail < Detail::symbols) continue;
    const uint64_t lookup = image.number(at, 4);
    uint64_t entry = image.offset_of(lookup != 0 ? lookup : image.number(at + 16, 4));
    for (; image.number(entry, width) != 0; entry += width) {
      const uint64_t name = image.number(entry, width);
      const bool by_ordinal = name >> (8 * width - 1) != 0;
      if (!by_ordinal) binary.imports.push_back({text_at_address(image, name + 2), {}, library});
    }
  }
}

// The load configuration of an image with both ARM64 and ARM64EC code points to its hybrid
// metadata.
bool has_hybrid_metadata(Image& image, uint64_t directories) {
  constexpr uint64_t load_configuration = 10;
  constexpr uint64_t metadata_pointer = 200;
  if (image.number(directories - 4, 4) <= load_configuration) return false;
  const uint64_t address = image.number(directories + 8 * load_configuration, 4);
  if (address == 0) return false;
  const uint64_t at = image.offset_of(address);
  return image.number(at, 4) >= metadata_pointer + 8 && image.number(at + metadata_pointer, 8) != 0;
}

}  // namespace

Binary read_pe(Image& image, Detail detail) {
  const uint64_t header = image.number(0x3C, 4);
  if (image.number(header, 4) != 0x4550) image.fail(Cause::not_a_library);
  Binary binary;
  binary.architecture = pe_processor(image.number(header + 4, 2)) + " PE";
  binary.is_library = (image.number(header + 22, 2) & 0x2000) != 0;
  binary.rpath = {"$ORIGIN"};  // Cleat has Windows search the DLL's own folder first

  const bool is_arm64 = binary.architecture == "aarch64 PE";
  const uint64_t optional = header + 24;
  uint64_t section = optional + image.number(header + 20, 2);
  for (uint64_t left = image.number(header + 6, 2); left > 0 && image.ok(); --left, section += 40) {
    image.add_segment(image.number(section + 12, 4), image.number(section + 20, 4),
                      image.number(section + 16, 4));
    constexpr uint64_t hybrid_section = 0x6D'72'78'34'36'61'2E;  // ".a64xrm"
    if (is_arm64 && image.number(section, 8) == hybrid_section) binary.is_arm64x = true;
  }
  if (is_arm64 && !binary.is_arm64x) binary.is_arm64x = has_hybrid_metadata(image, optional + 112);
  if (detail < Detail::linking) return binary;

  const size_t width = image.number(optional, 2) == 0x20B ? 8 : 4;
  const uint64_t directories = optional + (width == 8 ? 112 : 96);
  if (image.number(directories - 4, 4) < 2) return binary;  // NumberOfRvaAndSizes
  if (const uint64_t exports = image.number(directories, 4)) {
    read_pe_exports(image, image.offset_of(exports), detail, binary);
  }
  if (const uint64_t imports = image.number(directories + 8, 4)) {
    read_pe_imports(image, image.offset_of(imports), width, detail, binary);
  }
  return binary;
}

}  // namespace cleat
