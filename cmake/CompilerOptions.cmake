# How Cleat's own targets are compiled and linked.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(MSVC)
  set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
  # With CMake's /EHsc, no handler is made for what a driver's C functions throw.
  string(REGEX REPLACE "[-/]EH[a-z-]+" "" CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS}")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:/EHa;/bigobj>")
  add_compile_options(/W3 /utf-8 /Zc:preprocessor $<$<BOOL:${CLEAT_WARNINGS_AS_ERRORS}>:/WX>)
else()
  add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${CLEAT_WARNINGS_AS_ERRORS}>:-Werror>)
endif()
# Unoptimised, the library has more sections than a plain object file can hold.
if(MINGW)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
endif()

# A project that fetches Cleat may have no build type. A level that the builder has set stays.
set(cleat_optimised_here "$<CONFIG:Release>")
if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  set(cleat_optimised_here "$<OR:$<CONFIG:Release>,$<CONFIG:>>")
endif()

# As with Ubuntu's compilers.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -O2)
check_cxx_source_compiles("int main() { return _FORTIFY_SOURCE; }" CLEAT_FORTIFIED_BY_DEFAULT)
unset(CMAKE_REQUIRED_FLAGS)

function(cleat_sanitize target)
  if(CLEAT_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${CLEAT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${CLEAT_SANITIZE})
  endif()
endfunction()

function(cleat_harden target)
  if(MINGW)
    return()  # its runtime for both, libssp, calls the cryptography API while a DLL is being loaded
  endif()
  target_compile_options(${target} PRIVATE -fstack-protector-strong)
  # It needs optimisation, and gets in a sanitizer's way. A level that the builder has set stays.
  if(NOT CLEAT_SANITIZE AND NOT CLEAT_FORTIFIED_BY_DEFAULT AND NOT CMAKE_CXX_FLAGS MATCHES _FORTIFY_SOURCE)
    target_compile_definitions(${target} PRIVATE
      $<$<OR:${cleat_optimised_here},$<CONFIG:RelWithDebInfo,MinSizeRel>>:_FORTIFY_SOURCE=2>)
  endif()
endfunction()

function(cleat_compile_as_core target)
  cleat_sanitize(${target})
  if(CLEAT_COVERAGE)
    target_compile_options(${target} PRIVATE --coverage -fprofile-update=atomic)
    target_link_options(${target} PUBLIC --coverage)
  endif()
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src"
    "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/generated")
  target_include_directories(${target} SYSTEM PRIVATE "${cleat_opencl_include}")
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0602
      _CRT_SECURE_NO_WARNINGS)
    # Start-up must see that a driver is the caller, and 32-bit Windows walks a stack by these alone.
    if(CMAKE_SIZEOF_VOID_P EQUAL 4)
      target_compile_options(${target} PRIVATE $<IF:$<BOOL:${MSVC}>,/Oy-,-fno-omit-frame-pointer>)
    endif()
  else()
    target_compile_definitions(${target} PRIVATE _FILE_OFFSET_BITS=64)
  endif()
  if(CLEAT_SANITIZE)
    target_compile_definitions(${target} PRIVATE CLEAT_ASSERT_LOCK_RULES)
  else()
    target_compile_definitions(${target} PRIVATE $<$<CONFIG:Debug>:CLEAT_ASSERT_LOCK_RULES>)
  endif()
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections $<${cleat_optimised_here}:-O2>)
    # The first call may come from a thread with a stack of 16 KiB.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fconserve-stack>)
    cleat_harden(${target})
  endif()
endfunction()

# zig always links its C++ runtime so, and refuses to be told.
if(NOT CLEAT_ZIG)
  set(cleat_hidden_runtime -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL,--as-needed)
endif()

# A loader that brought in libstdc++ would pin that version, and hide drivers that need a newer.
function(cleat_link_self_contained target)
  set_target_properties(${target} PROPERTIES SKIP_BUILD_RPATH ON INSTALL_RPATH "")
  target_link_libraries(${target} PRIVATE ${cleat_system_libraries})
  if(MINGW)
    target_link_options(${target} PRIVATE -static LINKER:--gc-sections)
  elseif(NOT MSVC AND NOT CLEAT_SANITIZE)
    target_link_options(${target} PRIVATE ${cleat_hidden_runtime} LINKER:--gc-sections)
  endif()
  if(NOT WIN32)
    target_link_options(${target} PRIVATE LINKER:-z,now,-z,relro,-z,noexecstack)
  endif()
endfunction()

if(WIN32)
  set(cleat_system_libraries advapi32 shell32)
else()
  # Both are part of the C library from glibc 2.34 on.
  set(cleat_system_libraries pthread ${CMAKE_DL_LIBS})
endif()
