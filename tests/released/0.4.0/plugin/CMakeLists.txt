# A plug-in with a Cleat of its own. Its host keeps whichever loader it has.
# It uses an installed Cleat, or with -DCLEAT_GIT_URL=... fetches and builds one.
cmake_minimum_required(VERSION 3.22)
project(Example LANGUAGES C)

if(CLEAT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Cleat GIT_REPOSITORY "${CLEAT_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Cleat)
else()
  find_package(Cleat 0.3 REQUIRED)
endif()

add_library(squares MODULE squares.c)
set_target_properties(squares PROPERTIES PREFIX "" WINDOWS_EXPORT_ALL_SYMBOLS ON)
cleat_bundle(squares PRIVATE DESTINATION squares)
install(TARGETS squares DESTINATION squares)
