# For rattler-build. docs/building.md has the commands.
context:
  version: 0.5.0
  guard: ${{ env.get("CLEAT_GUARD", default="ON") }}  # OFF gives the plain build

recipe:
  name: cleat
  version: ${{ version }}

outputs:
  - package:
      name: cleat
    source:
      path: ../..
    build:
      skip: not linux
      # No prefix is compiled in: the library finds its environment from where it lies. rattler-build
      # gives it an RPATH to its own folder, which conda's ocl-icd has too.
      script: |
        cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF \
          -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib -DCLEAT_GUARD=${{ guard }}
        cmake --build build
        cmake --install build --strip
    requirements:
      build:
        - gxx_${{ target_platform }} 14.*
        - sysroot_${{ target_platform }} 2.17.*
        - cmake
        - ninja
      host:
        - cli11
        - opencl-headers
      run:
        - opencl-headers
      run_constraints:
        - ocl-icd * cleat_*  # the real one has files of the same names
      ignore_run_exports:
        by_name: [libgcc, libstdcxx]  # they are linked statically
    about:
      summary: A drop-in OpenCL ICD loader that survives bad drivers
      license: MIT
      license_file: LICENSE

  # conda has no Provides, and conda-forge's OpenCL packages ask for at least the ocl-icd that they
  # were built with, and less than 3. So this version is above any that ocl-icd 2 will reach.
  - package:
      name: ocl-icd
      version: "2.99"
    build:
      skip: not linux
      string: cleat_${{ version }}
    requirements:
      run:
        - cleat ==${{ version }}
      run_exports:
        - ocl-icd >=2.3.4,<3
    about:
      summary: An empty package that puts Cleat in the place of ocl-icd
      license: MIT
