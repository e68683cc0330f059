# cleat_bundle(<target> [PRIVATE] [DESTINATION <folder>] [VENDORS <folder>] [COMMAND])
#
# Links <target> to Cleat and puts the library and its licence beside it: after each build, and on installation in
# DESTINATION. That defaults to bin, or lib for a library on Linux, as install(TARGETS) does.
# The target then uses that copy wherever its folder is moved.
#
# With PRIVATE, the copy serves <target> alone, and the rest of the process keeps its own loader.
# VENDORS ships a folder of drivers, .icd files and rules as vendors/. COMMAND ships `cleat`.
cmake_policy(VERSION 3.22)

function(cleat_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 option "COMMAND;PRIVATE" "DESTINATION;VENDORS" "")
  if(DEFINED option_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cleat_bundle: unknown argument: ${option_UNPARSED_ARGUMENTS}")
  elseif("VENDORS" IN_LIST option_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "cleat_bundle: VENDORS needs a folder")
  elseif(option_PRIVATE AND option_COMMAND)
    message(FATAL_ERROR "cleat_bundle: the command cannot use a PRIVATE copy. Get the report through cleat.h instead.")
  endif()
  if(NOT option_DESTINATION)
    include(GNUInstallDirs)
    get_target_property(type ${target} TYPE)
    set(option_DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    if(WIN32 OR type STREQUAL "EXECUTABLE")
      set(option_DESTINATION "${CMAKE_INSTALL_BINDIR}")
    endif()
  endif()
  set(beside "$<TARGET_FILE_DIR:${target}>")

  if(NOT WIN32)
    foreach(property IN ITEMS BUILD_RPATH INSTALL_RPATH)
      get_property(folders TARGET ${target} PROPERTY ${property})
      set_property(TARGET ${target} PROPERTY ${property} "$ORIGIN" ${folders})
    endforeach()
  endif()
  if(option_PRIVATE)
    cleat_bundle_private_copy(${target})
  elseif(WIN32)
    cleat_link(${target} Cleat::OpenCL)
    cleat_ship_file(${target} "$<TARGET_FILE:Cleat::OpenCL>" OpenCL.dll FILES)
  else()
    cleat_link(${target} Cleat::OpenCL)
    # A distribution's Cleat::OpenCL is the system's loader, which has another default mode.
    set(original Cleat::OpenCL)
    if(TARGET Cleat::CopyForBundles)
      set(original Cleat::CopyForBundles)
    endif()
    cleat_ship_file(${target} "$<TARGET_FILE:${original}>" libOpenCL.so.1 FILES)
    # The name that plug-ins dlopen.
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E create_symlink libOpenCL.so.1 "${beside}/libOpenCL.so")
    install(FILES "${beside}/libOpenCL.so" DESTINATION "${option_DESTINATION}")
  endif()
  if(TARGET Cleat::Helper)
    cleat_ship_file(${target} "$<TARGET_FILE:Cleat::Helper>" cleat-helper.exe PROGRAMS)
  endif()
  get_target_property(licence Cleat::OpenCL CLEAT_LICENSE)
  cleat_ship_file(${target} "${licence}" Cleat-LICENSE.txt FILES)

  if(DEFINED option_VENDORS)
    get_filename_component(vendors "${option_VENDORS}" ABSOLUTE)
    if(NOT IS_DIRECTORY "${vendors}")
      message(FATAL_ERROR "cleat_bundle: VENDORS ${vendors} is not a folder")
    endif()
    add_custom_target(${target}_cleat_vendors VERBATIM
      COMMAND "${CMAKE_COMMAND}" "-DFROM=${vendors}" "-DTO=${beside}/vendors"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CleatCopyFolder.cmake")
    add_dependencies(${target} ${target}_cleat_vendors)
    install(DIRECTORY "${vendors}/" DESTINATION "${option_DESTINATION}/vendors" USE_SOURCE_PERMISSIONS)
  endif()

  if(option_COMMAND)
    if(NOT TARGET Cleat::cleat)
      message(FATAL_ERROR "cleat_bundle: this Cleat has no command. Building one needs CLI11; on Debian, install cleat.")
    endif()
    add_dependencies(${target} Cleat::cleat)
    cleat_ship_file(${target} "$<TARGET_FILE:Cleat::cleat>" "cleat${CMAKE_EXECUTABLE_SUFFIX}" PROGRAMS)
    if(WIN32)
      cleat_ship_file(${target} "$<TARGET_FILE:Cleat::Trace>" cleat-trace.dll FILES)
    else()
      cleat_ship_file(${target} "$<TARGET_FILE:Cleat::OtherName>" cleat-run/libOpenCL.so FILES)
      cleat_ship_file(${target} "$<TARGET_FILE:Cleat::Trace>" cleat-run/libcleat-trace.so FILES)
    endif()
  endif()
endfunction()

# The rest is for cleat_bundle(), whose variables it reads.

# Not target_link_libraries, which would force one of its two signatures on the caller.
function(cleat_link target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${ARGN})
endfunction()

function(cleat_bundle_private_copy target)
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "cleat_bundle: PRIVATE needs a program, a shared library or a module, which ${target} is not")
  endif()
  if(NOT WIN32 AND NOT TARGET Cleat::PrivateCalls)
    message(FATAL_ERROR "cleat_bundle: PRIVATE needs Cleat's static libraries. On Fedora, install cleat-static.")
  endif()
  # A process has one library of each name. Many projects have a target called _core.
  string(REGEX REPLACE "[^A-Za-z0-9_-]" _ name "OpenCL-${PROJECT_NAME}-${target}")
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}")
  file(MAKE_DIRECTORY "${folder}")

  if(WIN32)
    # The DLL answers to its file's name, which an import library gives.
    set(original Cleat::OpenCL)
    set(file_name "${name}.dll")
    if(MINGW)
      set(dlltool "${CMAKE_DLLTOOL}")
    else()
      find_program(CLEAT_LLVM_DLLTOOL llvm-dlltool REQUIRED)
      set(dlltool "${CLEAT_LLVM_DLLTOOL}")
    endif()
    get_target_property(def_file Cleat::OpenCL CLEAT_DEF_FILE)
    get_target_property(options Cleat::OpenCL CLEAT_DLLTOOL_OPTIONS)
    execute_process(COMMAND "${dlltool}" ${options} -d "${def_file}" -D "${file_name}" -l "${name}.lib"
      WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
    cleat_link(${target} "${folder}/${name}.lib")
    target_include_directories(${target} SYSTEM PRIVATE "$<TARGET_PROPERTY:Cleat::OpenCL,INTERFACE_INCLUDE_DIRECTORIES>")
  else()
    # It has no soname, so the target needs it by the name that the linker was given.
    set(original Cleat::PrivateCopy)
    set(file_name "lib${name}.so")
    add_custom_command(TARGET ${target} PRE_LINK VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "$<TARGET_FILE:${original}>" "${folder}/${file_name}")
    target_link_options(${target} PRIVATE "-L${folder}")
    cleat_link(${target} Cleat::PrivateCalls "-l${name}")
  endif()
  add_dependencies(${target} ${original})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "$<TARGET_FILE:${original}>")
  cleat_ship_file(${target} "$<TARGET_FILE:${original}>" "${file_name}" FILES)
endfunction()

function(cleat_ship_file target file name kind)
  get_filename_component(subfolder "${name}" DIRECTORY)
  get_filename_component(plain_name "${name}" NAME)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${beside}/${subfolder}"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${file}" "${beside}/${name}")
  install(${kind} "${file}" DESTINATION "${option_DESTINATION}/${subfolder}" RENAME "${plain_name}")
endfunction()
