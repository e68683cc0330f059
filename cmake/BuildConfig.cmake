# Writes build_config.h: the version, the folders and the data files that are compiled in.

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

function(cleat_read_data_file variable file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(STRINGS "${file}" lines REGEX "^[^#]")
  list(JOIN lines "\n" text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

cleat_read_data_file(cleat_steering_variables "${PROJECT_SOURCE_DIR}/vendors/variables.txt")
cleat_read_data_file(cleat_steering_files "${PROJECT_SOURCE_DIR}/vendors/files.txt")
cleat_read_data_file(cleat_known_drivers "${PROJECT_SOURCE_DIR}/vendors/known-drivers.txt")
file(RELATIVE_PATH cleat_library_from_command
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/build_config.h.in" generated/build_config.h @ONLY)
