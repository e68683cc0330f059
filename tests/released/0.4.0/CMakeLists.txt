# An application that ships Cleat beside itself, and PoCL for machines with no driver of their own.
# It uses an installed Cleat, or with -DCLEAT_GIT_URL=... fetches and builds one.
cmake_minimum_required(VERSION 3.22)
project(Fallback LANGUAGES C)

if(CLEAT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Cleat GIT_REPOSITORY "${CLEAT_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Cleat)
else()
  find_package(Cleat 0.4 REQUIRED)
endif()

set(vendors "${PROJECT_BINARY_DIR}/to-ship")
file(COPY fallback.rules DESTINATION "${vendors}")

# PoCL finds its other files from where its library lies, so their layout is kept.
find_library(POCL_LIBRARY libpocl.so.2)
if(POCL_LIBRARY)
  get_filename_component(folder "${POCL_LIBRARY}" DIRECTORY)
  string(REGEX MATCH "^(.*)/(lib[^/]*(/[^/]+-linux-[^/]+)?)$" _ "${folder}")
  file(COPY "${POCL_LIBRARY}" "${folder}/pocl" DESTINATION "${vendors}/pocl/${CMAKE_MATCH_2}" FOLLOW_SYMLINK_CHAIN)
  file(COPY "${CMAKE_MATCH_1}/share/pocl" DESTINATION "${vendors}/pocl/share")
  file(WRITE "${vendors}/shipped-pocl.icd" "$ORIGIN/pocl/${CMAKE_MATCH_2}/libpocl.so.2\n")
else()
  message(STATUS "PoCL was not found, so no driver is shipped")
endif()

add_executable(fallback fallback.c)
cleat_bundle(fallback VENDORS "${vendors}" COMMAND)
install(TARGETS fallback)
