# An application that ships Cleat beside itself. It uses an installed Cleat, or with
# -DCLEAT_GIT_URL=... fetches and builds one.
cmake_minimum_required(VERSION 3.22)
project(Fallback LANGUAGES C)

if(CLEAT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Cleat GIT_REPOSITORY "${CLEAT_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Cleat)
else()
  find_package(Cleat REQUIRED)
endif()

add_executable(fallback fallback.c)
cleat_bundle(fallback)
install(TARGETS fallback)
