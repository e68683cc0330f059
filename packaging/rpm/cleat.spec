# `--without guard` gives the plain build, and `--define "default_probe auto"` another mode for the system's loader.
# The project has no address, so a distributor gives one with `--define "project_url ..."`.
%bcond_without guard
%{!?default_probe: %global default_probe on-crash}

Name:           cleat
Version:        0.5.0
Release:        1%{?dist}
Summary:        Command that says why an OpenCL device is missing
License:        MIT
%{?project_url:URL:            %{project_url}}
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cmake >= 3.22
BuildRequires:  gcc-c++
BuildRequires:  make
BuildRequires:  cli11-devel
BuildRequires:  opencl-headers
%if 0%{?fedora} || 0%{?rhel}
BuildRequires:  libstdc++-static
%endif
# For the tests.
BuildRequires:  cmake(GTest)
BuildRequires:  cmake(nlohmann_json)
BuildRequires:  pkgconfig(gmock)
# cleat_bundle(COMMAND) ships this command with that package's library.
Conflicts:      %{name}-devel < %{version}

# These are opened by their paths, and must not answer for the loader.
%global __provides_exclude_from ^%{_libdir}/cleat(-run)?/
%global __requires_exclude_from ^%{_libdir}/cleat-run/libOpenCL[.]so$

%description
Cleat is a drop-in OpenCL ICD loader. This package has its command, its manual
and the command's own copy of the loader. It installs beside the system's
loader, and changes nothing for other programs.

%package libs
Summary:        OpenCL ICD loader that takes the place of the system's
# Distributions ship either of the other loaders, under these names.
Provides:       ocl-icd = 2.3.5
Provides:       ocl-icd%{?_isa} = 2.3.5
Provides:       OpenCL-ICD-Loader = 3.1
Provides:       OpenCL-ICD-Loader%{?_isa} = 3.1
Provides:       libOpenCL1 = 2.3.5
# With a bare name, this package would conflict with its own build for another architecture.
Conflicts:      ocl-icd%{?_isa}
Conflicts:      OpenCL-ICD-Loader%{?_isa}
Conflicts:      libOpenCL1%{?_isa}

%description libs
This libOpenCL.so.1 takes the place of ocl-icd or the Khronos loader, so every
OpenCL program runs on Cleat.
%if %{without guard} || "%{default_probe}" == "off"
It starts no process and writes no file, so it does not survive a driver that
crashes.
%elif "%{default_probe}" == "on-crash"
On a healthy machine it starts no process, and keeps one small file while a
program runs. A driver that crashes while loading ends one program, once. Cleat
then tests it in a child process, and repairs it or leaves it out.
%else
It tests drivers in a child process before a program loads them, and repairs or
leaves out one that crashes.
%endif

%package devel
Summary:        Files to build against Cleat
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires:       opencl-headers
Provides:       ocl-icd-devel = 2.3.5
Provides:       ocl-icd-devel%{?_isa} = 2.3.5
Provides:       OpenCL-ICD-Loader-devel = 3.1
Provides:       OpenCL-ICD-Loader-devel%{?_isa} = 3.1
Conflicts:      ocl-icd-devel%{?_isa}
Conflicts:      OpenCL-ICD-Loader-devel%{?_isa}
Conflicts:      %{name} < %{version}
Obsoletes:      %{name}-devel < 0.5.0

%description devel
The link, the header, the copy for bundles, and the files for CMake and
pkg-config.

%package static
Summary:        Cleat's static libraries
Requires:       %{name}-devel%{?_isa} = %{version}-%{release}
# These files were in that package. With this line in both, an upgrade installs both.
Obsoletes:      %{name}-devel < 0.5.0

%description static
The static loader, which starts no process, and the files behind a plug-in's
private copy of Cleat.

%prep
%setup -q

%build
%{?set_build_flags}
cmake -S . -B build -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF \
  -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
  -DCLEAT_GUARD=%{with guard} -DCLEAT_SYSTEM_PROBE=%{default_probe}
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build

%check
cmake -B build -DBUILD_TESTING=ON
cmake --build build %{?_smp_mflags} --target package_check

%{?ldconfig_scriptlets:%ldconfig_scriptlets libs}

%files
%license LICENSE
%{_bindir}/cleat
%{_libdir}/cleat-run/
%{_mandir}/man1/cleat.1*
%{_mandir}/man7/libOpenCL.7cleat*
%doc %{_datadir}/doc/cleat/

%files libs
%license LICENSE
%{_libdir}/libOpenCL.so.1*

%files devel
%{_includedir}/cleat/
%{_libdir}/libOpenCL.so
%dir %{_libdir}/cleat/
%{_libdir}/cleat/libOpenCL.so.1
%{_libdir}/cmake/Cleat/
%exclude %{_libdir}/cmake/Cleat/CleatStaticTargets*.cmake
%{_libdir}/cmake/OpenCLICDLoader/
%{_libdir}/pkgconfig/OpenCL.pc

%files static
%{_libdir}/libOpenCLStatic.a
%{_libdir}/cleat/libOpenCL-private*
%{_libdir}/cmake/Cleat/CleatStaticTargets*.cmake
%{_libdir}/pkgconfig/cleat-static*.pc

%changelog
* Thu Dec 31 2026 The Cleat contributors - 0.5.0-1
- The changes are listed in CHANGELOG.md.

* Wed Dec 30 2026 The Cleat contributors - 0.4.0-1
- The changes are listed in CHANGELOG.md.
