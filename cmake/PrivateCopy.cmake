# The two parts of cleat_bundle(PRIVATE) on Linux. src/loader/exports/private_copy.h says how they work.

add_library(cleat_private_copy MODULE src/loader/exports/private_copy.cpp ${cleat_objects})
add_library(Cleat::PrivateCopy ALIAS cleat_private_copy)
cleat_compile_as_core(cleat_private_copy)
cleat_link_self_contained(cleat_private_copy)
file(CONFIGURE OUTPUT generated/private.map CONTENT "{ global: cleat_entry_point; local: *; };\n")
cleat_link_as_loader(cleat_private_copy "${PROJECT_BINARY_DIR}/generated/private.map")
set_target_properties(cleat_private_copy PROPERTIES OUTPUT_NAME OpenCL-private EXPORT_NAME PrivateCopy
  LIBRARY_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:cleat_opencl>/cleat-private")

add_library(cleat_private_calls STATIC src/loader/exports/private_calls.cpp)
add_library(Cleat::PrivateCalls ALIAS cleat_private_calls)
cleat_compile_as_core(cleat_private_calls)
cleat_offer_headers(cleat_private_calls)
target_compile_options(cleat_private_calls PRIVATE -fno-exceptions -funwind-tables)
target_link_libraries(cleat_private_calls INTERFACE ${CMAKE_DL_LIBS})
# Or a libOpenCL.so earlier on the link line would take the calls, and the archive go unused.
target_link_options(cleat_private_calls INTERFACE LINKER:-u,cleat_private_calls)
set_target_properties(cleat_private_calls PROPERTIES OUTPUT_NAME OpenCL-private-calls EXPORT_NAME PrivateCalls
  ARCHIVE_OUTPUT_DIRECTORY "$<TARGET_FILE_DIR:cleat_opencl>/cleat-private")

if(NOT CLEAT_INSTALL)
  set_target_properties(cleat_private_copy cleat_private_calls PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
