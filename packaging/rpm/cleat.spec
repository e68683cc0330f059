# `--without guard` gives the plain build, and `--define "default_probe on-crash"` another default mode.
%bcond_without guard
%{!?default_probe: %global default_probe auto}

Name:           cleat
Version:        0.5.0
Release:        1%{?dist}
Summary:        Command that says why an OpenCL device is missing
License:        MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cmake >= 3.22
BuildRequires:  gcc-c++
BuildRequires:  make
BuildRequires:  cli11-devel
BuildRequires:  opencl-headers
%if 0%{?fedora} || 0%{?rhel}
BuildRequires:  libstdc++-static
%endif
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

# These are opened by their paths, and must not answer for the loader.
%global __provides_exclude_from ^%{_libdir}/cleat(-run)?/
%global __requires_exclude_from ^%{_libdir}/cleat-run/

%description
Cleat is a drop-in OpenCL ICD loader. This package has its command and its manual.

%package libs
Summary:        Drop-in OpenCL ICD loader
# Distributions ship either of the other loaders, under these names.
Provides:       ocl-icd = 2.3.4
Provides:       ocl-icd%{?_isa} = 2.3.4
Provides:       OpenCL-ICD-Loader = 3.1
Provides:       OpenCL-ICD-Loader%{?_isa} = 3.1
Provides:       libOpenCL1 = 2.3.4
Conflicts:      ocl-icd
Conflicts:      OpenCL-ICD-Loader
Conflicts:      libOpenCL1

%description libs
This libOpenCL.so.1 takes the place of ocl-icd or the Khronos loader.
%if %{with guard}
It tries drivers in a child process, so that a bad one does not end programs.
%else
It starts no process and writes no file.
%endif

%package devel
Summary:        Files to build against Cleat
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires:       opencl-headers
Provides:       ocl-icd-devel = 2.3.4
Provides:       OpenCL-ICD-Loader-devel = 3.1
Conflicts:      ocl-icd-devel
Conflicts:      OpenCL-ICD-Loader-devel

%description devel
The link, the header, the static library, and the files for CMake and pkg-config.

%prep
%setup -q

%build
%{?set_build_flags}
cmake -S . -B build -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF \
  -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
  -DCLEAT_GUARD=%{with guard} -DCLEAT_DEFAULT_PROBE=%{default_probe}
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build

%post libs -p /sbin/ldconfig
%postun libs -p /sbin/ldconfig

%files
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
%{_libdir}/libOpenCLStatic.a
%{_libdir}/cleat/
%{_libdir}/cmake/Cleat/
%{_libdir}/cmake/OpenCLICDLoader/
%{_libdir}/pkgconfig/*.pc

%changelog
* Thu Dec 31 2026 The Cleat contributors - 0.5.0-1
- The changes are listed in CHANGELOG.md.

* Wed Dec 30 2026 The Cleat contributors - 0.4.0-1
- The changes are listed in CHANGELOG.md.
