# Writes build_config.h: the version, the processor and the folders.

# The names are those that the binary readers use.
include(CheckCXXSourceCompiles)
set(cleat_processor "")
foreach(pair IN ITEMS
    "x86-64=(defined(__x86_64__) && !defined(__ILP32__)) || defined(_M_X64)"
    "aarch64=defined(__aarch64__) || defined(_M_ARM64)"
    "x86=defined(__i386__) || defined(_M_IX86)"
    "arm=defined(__arm__) || defined(_M_ARM)")
  string(REGEX MATCH "^([^=]+)=(.*)" _ "${pair}")
  set(name "${CMAKE_MATCH_1}")
  string(MAKE_C_IDENTIFIER "CLEAT_TARGET_IS_${name}" result)
  check_cxx_source_compiles("#if ${CMAKE_MATCH_2}\nint main() {}\n#else\n#error\n#endif" ${result})
  if(${result})
    set(cleat_processor "${name}")
    break()
  endif()
endforeach()

file(RELATIVE_PATH cleat_library_from_command
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(READ "${PROJECT_SOURCE_DIR}/LICENSE" cleat_licence_text)
configure_file("${CMAKE_CURRENT_LIST_DIR}/build_config.h.in" generated/build_config.h @ONLY)
