"""Cleat's Conan recipe. docs/building.md has the commands."""

import os
from typing import Any, ClassVar

from conan import ConanFile
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy


class Cleat(ConanFile):
    name = "cleat"
    version = "0.5.0"
    description = "A drop-in OpenCL ICD loader that survives bad drivers"
    license = "MIT"
    package_type = "shared-library"
    provides = "opencl-icd-loader"
    settings = "os", "arch", "compiler", "build_type"
    # With system_headers, the OpenCL headers and CLI11 are the system's and nothing is downloaded.
    # Conan replaces the dictionary with an object of its own.
    options: ClassVar[Any] = {"guard": [True, False], "system_headers": [True, False]}
    default_options: ClassVar[Any] = {"guard": True, "system_headers": False}

    def export_sources(self) -> None:
        checkout = os.path.join(self.recipe_folder, "..", "..")
        copy(self, "*", checkout, self.export_sources_folder, excludes=("build*/*", ".git/*", "tests/*"))

    def requirements(self) -> None:
        if not self.options.system_headers:
            self.requires("opencl-headers/[>=2023.02.06]", transitive_headers=True)
            self.requires("cli11/[^2.1]", visible=False)

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)  # which also puts the requirements' headers on CMake's path
        toolchain.cache_variables["BUILD_TESTING"] = False
        toolchain.cache_variables["CLEAT_GUARD"] = bool(self.options.guard)
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        copy(self, "LICENSE", self.source_folder, os.path.join(self.package_folder, "licenses"))

    def package_info(self) -> None:
        # Only Cleat's own CMake files have cleat_bundle().
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = [os.path.join("lib", "cmake", "Cleat")]
        self.cpp_info.libs = ["OpenCL"]
