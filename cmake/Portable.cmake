# Hardens the programs, and with LLC_PORTABLE makes them run on other distributions too.
#
# A portable program needs glibc 2.34, and only libraries whose names and symbol versions are the
# same on RHEL 9, Amazon Linux 2023, Ubuntu 22.04 and Debian 12. The rest is linked in. Only Debian
# 12 can build one, because the static libraries of Debian 13 need a newer glibc.
# tests/vm/test_packages.py checks the result.
include(CheckPIESupported)
include(CMakeDependentOption)

cmake_host_system_information(RESULT host_DISTRIB QUERY DISTRIB_INFO)
set(can_be_portable OFF)
if(host_DISTRIB_ID STREQUAL "debian" AND host_DISTRIB_VERSION_ID STREQUAL "12" AND NOT LLC_SANITIZE)
  set(can_be_portable ON)
endif()
cmake_dependent_option(LLC_PORTABLE "Link in what differs between distributions" ON can_be_portable OFF)

# These are the flags of Debian's `hardening=+all`. The sanitizers make stricter checks of their own.
check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)  # With it, -fPIC does not prevent inlining.
if(NOT LLC_SANITIZE)
  set(LLC_HARDENING -fstack-protector-strong -Wformat -Werror=format-security
                    -U_FORTIFY_SOURCE $<$<NOT:$<CONFIG:Debug>>:-D_FORTIFY_SOURCE=2>)
  add_compile_options(${LLC_HARDENING})
  add_link_options(LINKER:-z,relro,-z,now)
endif()

if(LLC_PORTABLE)
  # libgcc stays shared. Its name is the same everywhere, and its static form needs glibc 2.35.
  add_link_options(-static-libstdc++ LINKER:--gc-sections,--exclude-libs,ALL)
  add_library(old_glibc OBJECT ${CMAKE_CURRENT_LIST_DIR}/old_glibc.c)
  set_target_properties(old_glibc PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF
                        C_VISIBILITY_PRESET hidden)
endif()
