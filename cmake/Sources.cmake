# Compiles some libraries from their source. Debian's binary of civetweb lacks working TLS and IPv6,
# and Debian has no static prometheus-cpp or fmt.
#
# LLC_CIVETWEB_SOURCE, LLC_PROMETHEUS_CPP_SOURCE and LLC_FMT_SOURCE each take a source folder, or
# `system` for the installed library. Left empty, they mean Debian's source package on Debian, and
# `system` elsewhere.
include(CheckCSourceRuns)
include(GenerateExportHeader)

set(LLC_SOURCES_DIR ${PROJECT_SOURCE_DIR}/build-sources/${host_DISTRIB_VERSION_CODENAME}
    CACHE PATH "Where Debian's source packages are unpacked, for all build folders")
set(source_variables LLC_CIVETWEB_SOURCE LLC_PROMETHEUS_CPP_SOURCE LLC_FMT_SOURCE)
set(source_packages civetweb prometheus-cpp fmtlib)
set(source_files src/civetweb.c core/src/text_serializer.cc src/format.cc)
if(LLC_PORTABLE)
  list(APPEND source_variables LLC_LIBPFM_SOURCE)
  list(APPEND source_packages libpfm4)
  list(APPEND source_files lib/pfmlib_common.c)
endif()

foreach(variable package IN ZIP_LISTS source_variables source_packages)
  set(${variable} "" CACHE STRING "A folder with the source of ${package}, or `system`")
  if(NOT ${variable} AND host_DISTRIB_ID STREQUAL "debian")
    set(${variable} ${LLC_SOURCES_DIR}/${package})
    list(APPEND packages_to_fetch ${package})
  elseif(NOT ${variable})
    set(${variable} system)
  endif()
endforeach()

if(packages_to_fetch)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch-sources.sh ${LLC_SOURCES_DIR}
                          ${packages_to_fetch} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    list(JOIN source_variables ", " variables)
    message(FATAL_ERROR "Cannot fetch Debian's source packages, for the reason above. Without a "
                        "mirror, set each of ${variables} to a source folder or to `system`.")
  endif()
endif()

foreach(variable file IN ZIP_LISTS source_variables source_files)
  if(NOT ${variable} STREQUAL "system")
    cmake_path(ABSOLUTE_PATH ${variable} BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    if(NOT EXISTS ${${variable}}/${file})
      message(FATAL_ERROR "${variable} is ${${variable}}, which has no ${file}. Set it to the top "
                          "folder of the library's source, or to `system`.")
    endif()
    # If the folder is deleted, the next build configures again and so fetches it again.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${${variable}}/${file})
  endif()
endforeach()

# llc_from_source(NAME FOLDER INCLUDE_FOLDER FILE...) makes the static library NAME. Others' code is
# hardened like ours, but it gets none of our warnings, sanitizers or linters.
function(llc_from_source name folder include_folder)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${files})
  target_include_directories(${name} SYSTEM PUBLIC ${folder}/${include_folder})
  set_target_properties(${name} PROPERTIES COMPILE_OPTIONS "${LLC_HARDENING};-w;-fvisibility=hidden"
                        POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
endfunction()

if(NOT LLC_CIVETWEB_SOURCE STREQUAL "system")
  llc_from_source(civetweb ${LLC_CIVETWEB_SOURCE} include src/civetweb.c)
  # Version 1.15 works with OpenSSL 3 only through the interface of OpenSSL 1.1.
  file(STRINGS ${LLC_CIVETWEB_SOURCE}/include/civetweb.h is_1_15 REGEX "CIVETWEB_VERSION \"1\\.15")
  target_compile_definitions(civetweb PRIVATE NO_SSL_DL USE_IPV6 NO_FILES NO_CGI REENTRANT_TIME
                             OPENSSL_API_$<IF:$<STREQUAL:${is_1_15},>,3_0,1_1>)
  target_link_libraries(civetweb PRIVATE external::openssl Threads::Threads)
elseif(NOT CMAKE_CROSSCOMPILING)
  block()
    set(CMAKE_REQUIRED_LIBRARIES civetweb)
    check_c_source_runs([[
      #include <civetweb.h>
      int main(void) { return !mg_check_feature(MG_FEATURES_TLS) || !mg_check_feature(MG_FEATURES_IPV6); }
      ]] civetweb_is_capable)
  endblock()
  if(NOT civetweb_is_capable)
    unset(civetweb_is_capable CACHE)
    message(FATAL_ERROR "This system's civetweb is missing, or is built without TLS or IPv6. Set "
                        "LLC_CIVETWEB_SOURCE to a folder with the source of civetweb 1.15 or later.")
  endif()
endif()

if(NOT LLC_PROMETHEUS_CPP_SOURCE STREQUAL "system")
  # The daemon uses only the serialiser.
  llc_from_source(prometheus-cpp ${LLC_PROMETHEUS_CPP_SOURCE} core/include
                  core/src/serializer.cc core/src/text_serializer.cc)
  generate_export_header(prometheus-cpp BASE_NAME PROMETHEUS_CPP_CORE
                         EXPORT_FILE_NAME include/prometheus/detail/core_export.h)
  target_include_directories(prometheus-cpp SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/include)
endif()

if(NOT LLC_FMT_SOURCE STREQUAL "system")
  llc_from_source(fmt ${LLC_FMT_SOURCE} include src/format.cc)
endif()

# Debian's static libpfm is not position-independent, so a portable libllc needs one of its own.
if(LLC_PORTABLE AND NOT LLC_LIBPFM_SOURCE STREQUAL "system")
  set(aarch64_files "arm|arm_armv[89]|(arm|tx2_unc|kunpeng_unc)_perf_event")
  set(aarch64_definitions CONFIG_PFMLIB_ARCH_ARM64)
  set(x86_64_files "(amd64|intel).*")
  set(x86_64_definitions CONFIG_PFMLIB_ARCH_X86 CONFIG_PFMLIB_ARCH_X86_64)
  file(GLOB files RELATIVE ${LLC_LIBPFM_SOURCE} ${LLC_LIBPFM_SOURCE}/lib/*.c)
  list(FILTER files INCLUDE REGEX "pfmlib_(common|perf_event.*|${${CMAKE_SYSTEM_PROCESSOR}_files})\\.c")
  llc_from_source(libpfm_pic ${LLC_LIBPFM_SOURCE} include ${files})
  target_compile_definitions(libpfm_pic PRIVATE _GNU_SOURCE CONFIG_PFMLIB_OS_LINUX
                             ${${CMAKE_SYSTEM_PROCESSOR}_definitions})
endif()
