# An overlay port, which builds the checkout that it lies in.
# The OpenCL headers are the system's, since vcpkg has them only in a port with the Khronos loader.
get_filename_component(SOURCE_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

# Cleat has a C interface and its own runtime, so one shared library serves every configuration.
set(VCPKG_LIBRARY_LINKAGE dynamic)
set(VCPKG_BUILD_TYPE release)
set(VCPKG_POLICY_MISMATCHED_NUMBER_OF_BINARIES enabled)
set(VCPKG_POLICY_DLLS_IN_STATIC_LIBRARY enabled)
set(VCPKG_POLICY_ALLOW_EXES_IN_BIN enabled)  # cleat-helper.exe lies beside the DLL

vcpkg_check_features(OUT_FEATURE_OPTIONS options FEATURES guard CLEAT_GUARD)
vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}"
  OPTIONS ${options} -DBUILD_TESTING=OFF -DCLEAT_BUILD_COMMAND=OFF)
vcpkg_cmake_install()

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc" "${CURRENT_PACKAGES_DIR}/share/man"
  "${CURRENT_PACKAGES_DIR}/lib/cmake/OpenCLICDLoader")
vcpkg_cmake_config_fixup(CONFIG_PATH lib/cmake/Cleat)
vcpkg_replace_string("${CURRENT_PACKAGES_DIR}/share/cleat/CleatConfig.cmake" [[/../.." ABSOLUTE]] [[/../../lib" ABSOLUTE]])
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
