# Each folder is a library, so a unity build compiles each folder as one source.
#
# llc_library(FOLDER [USES folder...] [EXTERNAL library...])
# The two lists must name exactly what the folder's files include, and a folder may only use those
# declared above it. The test `layers` (scripts/check_layers.py) checks both rules.
function(llc_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;EXTERNAL")
  list(TRANSFORM arg_USES PREPEND llc_)
  list(TRANSFORM arg_EXTERNAL PREPEND external::)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(llc_${folder} STATIC ${sources})
  target_include_directories(llc_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(llc_${folder} PUBLIC LLC_VERSION="${PROJECT_VERSION}")
  target_link_libraries(llc_${folder} PUBLIC ${arg_USES} ${arg_EXTERNAL} Threads::Threads)
endfunction()

llc_library(base EXTERNAL expected fmt libsystemd utf8cpp zlib)
llc_library(model USES base EXTERNAL fmt)
llc_library(incidents USES model)
llc_library(events USES base EXTERNAL fmt libpfm)
llc_library(workloads USES base model EXTERNAL fmt json re2)
llc_library(resctrl USES base model EXTERNAL fmt)
llc_library(recording USES base events incidents model workloads EXTERNAL fmt re2)
llc_library(config USES base events incidents model workloads EXTERNAL fmt re2 yaml-cpp)
llc_library(export USES base events incidents model EXTERNAL fmt json prometheus-cpp)
llc_library(web USES base config export EXTERNAL civetweb fmt libcrypt openssl)
llc_library(perf USES base events model EXTERNAL fmt)
llc_library(library USES base events perf resctrl EXTERNAL fmt)
llc_library(kernel USES base events model perf EXTERNAL fmt libbpf)
llc_library(symbols USES base EXTERNAL fmt libdw libelf zlib)
llc_library(profile USES base events kernel model perf symbols EXTERNAL fmt protozero)
llc_library(helper USES base config events perf resctrl workloads EXTERNAL libcap)
llc_library(service USES base config export helper incidents kernel model perf resctrl web workloads
            EXTERNAL fmt libsystemd)
llc_library(cli USES base config events export helper kernel model perf profile recording resctrl
            service web workloads EXTERNAL cli11 fmt ncurses re2)

# The BPF programs' skeletons, and the header that they share with user space.
target_link_libraries(llc_kernel PUBLIC llc_bpf)

# libllc must load neither libsystemd nor zlib, so the code that needs them is an object of its own.
set_source_files_properties(base/event_loop.cpp base/gzip.cpp base/log.cpp base/output.cpp
                            base/threads.cpp PROPERTIES UNITY_GROUP daemon)
set_source_files_properties(base/cpu_list.cpp base/duration.cpp base/files.cpp base/kernel_version.cpp
                            base/text.cpp PROPERTIES UNITY_GROUP plain)
set_target_properties(llc_base PROPERTIES UNITY_BUILD_MODE GROUP)

add_library(llc SHARED $<TARGET_OBJECTS:llc_library>)
target_link_libraries(llc PRIVATE llc_library $<TARGET_NAME_IF_EXISTS:old_glibc>)
target_link_options(llc PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/llc.map)
if(NOT LLC_SANITIZE)
  target_link_options(llc PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(llc PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(llc-exporter main.cpp)
target_link_libraries(llc-exporter PRIVATE llc_cli $<TARGET_NAME_IF_EXISTS:old_glibc>)
