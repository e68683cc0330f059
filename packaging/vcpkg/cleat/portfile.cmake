# An overlay port, which builds the checkout that it lies in.
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

# Cleat has a C interface and its own runtime, so one shared library serves every configuration.
set(VCPKG_LIBRARY_LINKAGE dynamic)
set(VCPKG_BUILD_TYPE release)
set(VCPKG_POLICY_MISMATCHED_NUMBER_OF_BINARIES enabled)
set(VCPKG_POLICY_DLLS_IN_STATIC_LIBRARY enabled)
set(VCPKG_POLICY_ALLOW_EXES_IN_BIN enabled)  # cleat-helper.exe lies beside the DLL

# vcpkg has the OpenCL headers only in the port of the Khronos loader, which conflicts with this one.
# So Linux takes the system's, and Windows those that vcpkg's port `opencl` takes.
set(headers_option "")
set(licences "${SOURCE_PATH}/LICENSE")
if(VCPKG_TARGET_IS_WINDOWS)
  vcpkg_from_github(OUT_SOURCE_PATH headers REPO KhronosGroup/OpenCL-Headers REF v2024.10.24
    SHA512 9d2ed2a8346bc3f967989091d8cc36148ffe5ff13fe30e12354cc8321c09328bbe23e74817526b99002729c884438a3b1834e175a271f6d36e8341fd86fc1ad5)
  file(INSTALL "${headers}/CL" DESTINATION "${CURRENT_PACKAGES_DIR}/include")
  set(headers_option "-DCLEAT_OPENCL_INCLUDE_DIR=${headers}")
  list(APPEND licences "${headers}/LICENSE")
endif()

vcpkg_check_features(OUT_FEATURE_OPTIONS options FEATURES guard CLEAT_GUARD)
vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}"
  OPTIONS ${options} ${headers_option} -DBUILD_TESTING=OFF -DCLEAT_BUILD_COMMAND=OFF)
vcpkg_cmake_install()

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc" "${CURRENT_PACKAGES_DIR}/share/man"
  "${CURRENT_PACKAGES_DIR}/lib/cmake/OpenCLICDLoader")
vcpkg_cmake_config_fixup(CONFIG_PATH lib/cmake/Cleat)
vcpkg_replace_string("${CURRENT_PACKAGES_DIR}/share/cleat/CleatConfig.cmake" [[/../.." ABSOLUTE]] [[/../../lib" ABSOLUTE]])
if(VCPKG_TARGET_IS_WINDOWS AND "guard" IN_LIST FEATURES)
  foreach(package IN ITEMS cleat opencl)
    file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/vcpkg-cmake-wrapper.cmake" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${package}")
  endforeach()
endif()
file(INSTALL "${CMAKE_CURRENT_LIST_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST ${licences})
