# The two libraries: Cleat::OpenCL and Cleat::OpenCLStatic.

add_library(cleat_opencl SHARED loader/shared_${os}.cpp ${cleat_sources})
add_library(cleat_opencl_static STATIC loader/static_library.cpp ${cleat_sources})
add_library(Cleat::OpenCL ALIAS cleat_opencl)
add_library(Cleat::OpenCLStatic ALIAS cleat_opencl_static)
set_target_properties(cleat_opencl PROPERTIES OUTPUT_NAME OpenCL EXPORT_NAME OpenCL)
# Not libOpenCL.a, which a plain -lOpenCL might pick up.
set_target_properties(cleat_opencl_static PROPERTIES OUTPUT_NAME OpenCLStatic EXPORT_NAME OpenCLStatic)

foreach(target IN ITEMS cleat_opencl cleat_opencl_static)
  cleat_compile_as_core(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CLEAT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${target} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${cleat_opencl_include}>")
endforeach()
if(NOT CLEAT_INSTALL)
  set_target_properties(cleat_opencl_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
cleat_link_self_contained(cleat_opencl)
target_link_libraries(cleat_opencl_static INTERFACE ${cleat_system_libraries})
if(NOT MSVC)
  target_link_libraries(cleat_opencl_static INTERFACE "$<$<LINK_LANGUAGE:C>:-l:libstdc++.a>")
endif()

if(NOT WIN32)
  set(version_script "${PROJECT_BINARY_DIR}/generated/OpenCL.map")
  cleat_write_version_script("${version_script}")
  # The start file of programs lets ld.so run the library as its own helper.
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=Scrt1.o
    OUTPUT_VARIABLE start_file OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_target_properties(cleat_opencl PROPERTIES VERSION 1.0.0 SOVERSION 1 LINK_DEPENDS "${version_script}")
  target_link_options(cleat_opencl PRIVATE "${start_file}" "LINKER:--version-script=${version_script}"
    LINKER:-e,_start,-Bsymbolic-functions,-z,nodelete,-z,now,-z,relro,-z,noexecstack)
  if(NOT CLEAT_SANITIZE)
    target_link_options(cleat_opencl PRIVATE LINKER:-z,defs)
  endif()
  add_library(cleat_other_name SHARED loader/other_name.c)
  target_link_libraries(cleat_other_name PRIVATE cleat_opencl)
  target_link_options(cleat_other_name PRIVATE LINKER:--no-as-needed)
  set_target_properties(cleat_other_name PROPERTIES OUTPUT_NAME OpenCL SKIP_BUILD_RPATH ON INSTALL_RPATH ""
    LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:cleat_opencl>/cleat" EXCLUDE_FROM_ALL ON)
  # For size. The static library goes without: it must link with other compilers too.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT CLEAT_SANITIZE)
    set_target_properties(cleat_opencl PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
    # These let more functions be merged, and the lengths of literals be known.
    set(for_size -fno-strict-aliasing -fno-sized-deallocation --param=max-inline-insns-size=1)
    target_compile_options(cleat_opencl PRIVATE -fno-rtti -fno-plt -fno-exceptions -funwind-tables ${for_size})
    # Exceptions pass through the rest: see src/base/unwinding.h. Link-time optimisation would
    # conclude that they cannot.
    set_source_files_properties(src/base/unwinding.cpp src/os/linux/exceptions.cpp src/os/linux/copy.cpp
      PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-fexceptions;-fno-lto")
    target_link_options(cleat_opencl PRIVATE -flto-partition=one ${for_size})
  endif()
  return()
endif()

set(decorated OFF)
set(stdcall_bytes "")
if(MINGW AND cleat_processor STREQUAL "x86")
  set(decorated ON)
  set(stdcall_bytes "@16")
endif()
# rundll32 calls the helper's entry by ordinal, so that the named exports stay the API's alone.
set(def_file "${PROJECT_BINARY_DIR}/generated/OpenCL.def")
cleat_write_def_file("${def_file}" ${decorated} "  cleat_child_entry${stdcall_bytes} @1 NONAME PRIVATE\n")
enable_language(RC)
configure_file(loader/version.rc.in generated/version.rc @ONLY)
target_sources(cleat_opencl PRIVATE "${def_file}" "${PROJECT_BINARY_DIR}/generated/version.rc")
set_target_properties(cleat_opencl PROPERTIES PREFIX "")
if(decorated)
  # The DLL must export plain names while programs link decorated ones, which ld cannot do at once.
  target_link_options(cleat_opencl PRIVATE LINKER:--kill-at)
  add_custom_command(TARGET cleat_opencl POST_BUILD VERBATIM
    COMMAND "${CMAKE_DLLTOOL}" -k -d "${def_file}" -D OpenCL.dll -l "$<TARGET_LINKER_FILE:cleat_opencl>")
endif()
