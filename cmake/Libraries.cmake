# The two libraries: Cleat::OpenCL and Cleat::OpenCLStatic.

function(cleat_add_part name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  cleat_compile_as_core(${name})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${CLEAT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  # The time that binutils takes over a Windows object grows with the square of its sections, and
  # unoptimised code has one for every inline function.
  if(MINGW AND CMAKE_BUILD_TYPE MATCHES "^(Debug|None)$")
    set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
  endif()
endfunction()

cleat_find_sources(sources base os loader)
list(FILTER sources EXCLUDE REGEX "/(no_guard|private_calls|private_copy)\\.cpp$")
set_source_files_properties(src/loader/exports/entry_points.cpp src/loader/api/header_checks.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cleat_add_part(cleat_loader ${sources})
cleat_find_sources(sources explain)
list(FILTER sources EXCLUDE REGEX "/cli/")
cleat_add_part(cleat_explain ${sources})
cleat_find_sources(sources guard)
list(FILTER sources EXCLUDE REGEX "/child_main\\.cpp$")
cleat_add_part(cleat_guard ${sources})
cleat_add_part(cleat_child_main src/guard/trials/${os}/child_main.cpp)
cleat_add_part(cleat_no_guard src/loader/no_guard.cpp)

set(cleat_common_objects $<TARGET_OBJECTS:cleat_loader> $<TARGET_OBJECTS:cleat_explain>)
set(cleat_plain_objects ${cleat_common_objects} $<TARGET_OBJECTS:cleat_no_guard>)
set(cleat_guarded_objects ${cleat_common_objects} $<TARGET_OBJECTS:cleat_guard>)
set(cleat_objects ${cleat_plain_objects})
if(CLEAT_GUARD)
  set(cleat_objects ${cleat_guarded_objects} $<TARGET_OBJECTS:cleat_child_main>)
endif()
add_library(cleat_opencl SHARED ${cleat_objects})
add_library(cleat_opencl_static STATIC ${cleat_plain_objects})
add_library(Cleat::OpenCL ALIAS cleat_opencl)
add_library(Cleat::OpenCLStatic ALIAS cleat_opencl_static)
# For a project that was written for the Khronos loader.
if(NOT TARGET OpenCL::OpenCL)
  add_library(OpenCL::OpenCL ALIAS cleat_opencl)
endif()
set_target_properties(cleat_opencl PROPERTIES OUTPUT_NAME OpenCL EXPORT_NAME OpenCL
  CLEAT_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
# Not libOpenCL.a, which a plain -lOpenCL might pick up.
set_target_properties(cleat_opencl_static PROPERTIES OUTPUT_NAME OpenCLStatic EXPORT_NAME OpenCLStatic DEBUG_POSTFIX "")

function(cleat_offer_headers target)
  target_include_directories(${target} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${cleat_opencl_include}>")
endfunction()

foreach(target IN ITEMS cleat_opencl cleat_opencl_static)
  cleat_compile_as_core(${target})
  cleat_offer_headers(${target})
endforeach()
if(NOT CLEAT_INSTALL)
  set_target_properties(cleat_opencl_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
cleat_link_self_contained(cleat_opencl)
target_link_libraries(cleat_opencl_static INTERFACE ${cleat_system_libraries})
if(NOT MSVC)
  target_link_libraries(cleat_opencl_static INTERFACE "$<$<LINK_LANGUAGE:C>:-l:libstdc++.a>")
endif()
# A library that links it must neither serve its host nor be served by it, and must stay loaded,
# since drivers point into Cleat. A program serves its libraries, even if it makes no call itself.
if(NOT MSVC AND NOT CLEAT_ZIG)
  set(cleat_static_in_library "--exclude-libs,libOpenCLStatic.a:libstdc++.a")
  if(NOT WIN32)
    string(APPEND cleat_static_in_library ",-z,nodelete")
    set(cleat_static_in_program "--undefined=clGetPlatformIDs")
  endif()
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  target_link_options(cleat_opencl_static INTERFACE
    "$<$<NOT:${is_program}>:LINKER:${cleat_static_in_library}>"
    "$<$<AND:${is_program},$<BOOL:${cleat_static_in_program}>>:LINKER:${cleat_static_in_program}>")
endif()

if(NOT WIN32)
  set(version_script "${PROJECT_BINARY_DIR}/generated/OpenCL.map")
  cleat_write_version_script("${version_script}")
  # The start file of programs lets ld.so run the library as its own helper.
  if(NOT CLEAT_START_FILE)
    execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=Scrt1.o
      OUTPUT_VARIABLE CLEAT_START_FILE OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  function(cleat_link_as_loader target version_script)
    set_property(TARGET ${target} PROPERTY LINK_DEPENDS "${version_script}")
    target_link_options(${target} PRIVATE "LINKER:--version-script,${version_script}"
      LINKER:-Bsymbolic$<$<NOT:$<BOOL:${CLEAT_ZIG}>>:-functions>,-z,nodelete)
    if(CLEAT_GUARD)
      target_link_options(${target} PRIVATE "${CLEAT_START_FILE}" LINKER:-e,_start)
    endif()
    if(NOT CLEAT_SANITIZE)
      target_link_options(${target} PRIVATE LINKER:-z,defs)
    endif()
  endfunction()
  set_target_properties(cleat_opencl PROPERTIES VERSION 1.0.0 SOVERSION 1)
  cleat_link_as_loader(cleat_opencl "${version_script}")
  include("${CMAKE_CURRENT_LIST_DIR}/PrivateCopy.cmake")
  add_library(cleat_other_name SHARED src/loader/exports/other_name.c)
  add_library(Cleat::OtherName ALIAS cleat_other_name)
  target_link_libraries(cleat_other_name PRIVATE cleat_opencl)
  target_link_options(cleat_other_name PRIVATE -Wl,--no-as-needed)  # zig takes it only in this form
  target_link_options(cleat_other_name PRIVATE LINKER:-z,now,-z,relro)
  set_target_properties(cleat_other_name PROPERTIES OUTPUT_NAME OpenCL SKIP_BUILD_RPATH ON INSTALL_RPATH ""
    LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:cleat_opencl>/cleat-run" EXCLUDE_FROM_ALL ON)
  return()
endif()

set(decorated OFF)
set(stdcall_bytes "")
if(MINGW AND cleat_processor STREQUAL "x86")
  set(decorated ON)
  set(stdcall_bytes "@16")
endif()
# The entry that rundll32 calls is the one export that is not the API's.
set(def_file "${PROJECT_BINARY_DIR}/generated/OpenCL.def")
set(child_entry "")
if(CLEAT_GUARD)
  set(child_entry "  CleatRunTrial${stdcall_bytes} @1 PRIVATE\n")
endif()
cleat_write_def_file("${def_file}" ${decorated} "${child_entry}")
enable_language(RC)
function(cleat_add_version_resource target file_name file_type description)
  get_filename_component(internal_name "${file_name}" NAME_WE)
  configure_file(src/loader/exports/version.rc.in "generated/${internal_name}.rc" @ONLY)
  target_sources(${target} PRIVATE "${PROJECT_BINARY_DIR}/generated/${internal_name}.rc")
endfunction()
cleat_add_version_resource(cleat_opencl OpenCL.dll VFT_DLL "Cleat OpenCL ICD loader")
target_sources(cleat_opencl PRIVATE "${def_file}")

set(dlltool_options_x86-64 -m i386:x86-64)
set(dlltool_options_x86 -m i386 -k)
set(dlltool_options_aarch64 -m arm64)
# For Microsoft's linker. It can read MinGW's import library, but not for /delayload or /safeseh.
set(cleat_import_files "${PROJECT_BINARY_DIR}/import/OpenCL.def")
string(COMPARE EQUAL "${cleat_processor}" x86 imports_decorated)
cleat_write_def_file("${cleat_import_files}" ${imports_decorated} "")
# For cleat_bundle(PRIVATE).
set_target_properties(cleat_opencl PROPERTIES CLEAT_DEF_FILE "${cleat_import_files}"
  CLEAT_DLLTOOL_OPTIONS "${dlltool_options_${cleat_processor}}" EXPORT_PROPERTIES CLEAT_DLLTOOL_OPTIONS)
if(MINGW)
  find_program(CLEAT_LLVM_DLLTOOL llvm-dlltool)
  if(CLEAT_LLVM_DLLTOOL)
    set(import_library "${PROJECT_BINARY_DIR}/import/OpenCL.lib")
    add_custom_command(TARGET cleat_opencl POST_BUILD VERBATIM BYPRODUCTS "${import_library}"
      COMMAND "${CLEAT_LLVM_DLLTOOL}" ${dlltool_options_${cleat_processor}}
              -d "${cleat_import_files}" -l "${import_library}")
    list(APPEND cleat_import_files "${import_library}")
  elseif(CLEAT_INSTALL)
    message(WARNING "llvm-dlltool was not found (Debian: llvm), so OpenCL.lib for Visual Studio is left out")
  endif()
endif()
set_target_properties(cleat_opencl PROPERTIES PREFIX "")
if(decorated)
  # The DLL must export plain names while programs link decorated ones, which ld cannot do at once.
  target_link_options(cleat_opencl PRIVATE LINKER:--kill-at)
  add_custom_command(TARGET cleat_opencl POST_BUILD VERBATIM
    COMMAND "${CMAKE_DLLTOOL}" -k -d "${def_file}" -D OpenCL.dll -l "$<TARGET_LINKER_FILE:cleat_opencl>")
endif()
