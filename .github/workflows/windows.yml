# Builds Cleat with Microsoft's compiler, and runs the self-test on it. This has never run.
name: Windows
on: [push, pull_request, workflow_dispatch]
permissions:
  contents: read

jobs:
  self-test-zip:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Build the self-test with MinGW
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends g++-mingw-w64-x86-64-posix ninja-build llvm \
            opencl-c-headers libcli11-dev googletest nlohmann-json3-dev
          cmake --preset win64
          cmake --build build/win64 --target self_test_zip
      - uses: actions/upload-artifact@v4
        with:
          name: self-test
          path: build/win64/cleat-self-test.zip

  msvc:
    needs: self-test-zip
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: self-test
      - name: Build with Microsoft's compiler
        shell: bash
        run: |
          vcpkg install --triplet x64-windows cli11 opencl
          headers="$VCPKG_INSTALLATION_ROOT/installed/x64-windows/include"
          cmake -S . -B build -A x64 -DBUILD_TESTING=OFF \
            "-DCLEAT_OPENCL_INCLUDE_DIR=$headers" "-DCLEAT_CLI11_INCLUDE_DIR=$headers"
          cmake --build build --config Release --parallel
          cmake --install build --config Release --prefix installed
      - name: Put that build into the self-test
        shell: bash
        run: |
          cmake -E tar xf cleat-self-test.zip
          rm cleat-self-test/bin/*
          cp installed/bin/* cleat-self-test/bin
      - name: Run it
        shell: cmd
        run: cleat-self-test\self-test.cmd
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: result
          path: cleat-self-test/cleat-self-test.txt
