#include "loader/linker/binary.h"

#include "build_config.h"
#include "loader/linker/file_memory.h"
#include "loader/linker/image.h"
#include "os/conventions.h"
#include "os/files.h"

namespace cleat {
namespace {

Result<Binary> read_image(const Image::Source& source, uint64_t size, Detail detail,
                          std::string_view path) {
  Image image(source, size);
  const uint64_t magic = image.number(0, 4);
  const bool elf = magic == 0x464C457F;                                       // "\177ELF"
  if (!elf && (magic & 0xFFFF) != 0x5A4D) return cause::not_a_library{path};  // "MZ"
  Binary binary = elf ? read_elf(image, detail) : read_pe(image, detail);
  if (!image.ok()) return make_finding(image.fault(), {path});
  return binary;
}

Result<Binary> read_from_disk(const std::string& path, Detail detail) {
  const os::File file(path);
  if (!file) return cause::unreadable{.file = path, .error = file.error()};
  return read_image([&](uint64_t offset, size_t length) { return file.read(offset, length); },
                    file.size(), detail, path);
}

constinit thread_local FileMemory* file_memory = nullptr;

}  // namespace

FileMemory::FileMemory() : outer_(std::exchange(file_memory, this)) {}
FileMemory::~FileMemory() { file_memory = outer_; }
FileMemory* FileMemory::current() { return file_memory; }

Result<Binary> read_binary(const std::string& path, Detail detail) {
  if (file_memory == nullptr || detail == Detail::symbols) return read_from_disk(path, detail);
  auto& binaries = file_memory->binaries;
  const auto known = binaries.find(path);
  if (known != binaries.end()) {
    // A file may have a sound header, and a damaged dynamic section.
    const auto& [read_as, binary] = known->second;
    if (read_as == detail || (read_as > detail && binary)) return binary;
    binaries.erase(known);
  }
  return binaries.emplace(path, std::pair(detail, read_from_disk(path, detail)))
      .first->second.second;
}

Result<Binary> parse_binary(std::string_view bytes, Detail detail) {
  const auto source = [&](uint64_t offset, size_t length) {
    return std::string(bytes.substr(static_cast<size_t>(offset), length));
  };
  return read_image(source, bytes.size(), detail, {});
}

std::string native_architecture() {
  if (build::processor.empty()) return {};
  return concat({build::processor, " ", os::conventions.binary_format});
}

bool is_other_architecture(const Binary& binary, const std::string& wanted) {
  if (binary.is_arm64x && wanted == "x86-64 PE") return false;
  return !wanted.empty() && binary.architecture != wanted;
}

Finding check_library_file(const std::string& path) {
  const auto binary = read_binary(path, Detail::header);
  if (!binary) return binary.failure();
  if (is_other_architecture(*binary, native_architecture())) {
    return cause::other_architecture{
        .file = path, .found = binary->architecture, .wanted = native_architecture()};
  }
  if (!binary->is_library) return cause::not_a_library{path};
  return {};
}

}  // namespace cleat
