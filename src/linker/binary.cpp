#include "linker/binary.h"

#include "build_config.h"
#include "linker/image.h"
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

}  // namespace

Result<Binary> read_binary(const std::string& path, Detail detail) {
  const os::File file(path);
  if (!file) return cause::unreadable{.file = path, .error = file.error()};
  return read_image([&](uint64_t offset, size_t length) { return file.read(offset, length); },
                    file.size(), detail, path);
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
