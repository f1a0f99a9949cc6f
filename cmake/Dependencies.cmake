# The libraries, all from the distribution, behind one target: llc_dependencies.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(packages REQUIRED IMPORTED_TARGET
  fmt libbpf>=1.0 libcap libsystemd ncursesw prometheus-cpp-core yaml-cpp)
# Not through pkg-config, which takes minutes over the dependencies of newer versions.
find_library(RE2_LIBRARY re2 REQUIRED)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)
find_library(PFM_LIBRARY pfm REQUIRED)
find_path(CLI11_INCLUDE CLI/CLI.hpp REQUIRED)
find_path(EXPECTED_INCLUDE tl/expected.hpp REQUIRED)
find_path(JSON_INCLUDE nlohmann/json.hpp REQUIRED)
find_path(UTF8_INCLUDE utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

add_library(llc_dependencies INTERFACE)
target_include_directories(llc_dependencies SYSTEM INTERFACE
  ${CLI11_INCLUDE} ${EXPECTED_INCLUDE} ${JSON_INCLUDE} ${UTF8_INCLUDE})
target_link_libraries(llc_dependencies INTERFACE
  PkgConfig::packages ${CIVETWEB_LIBRARY} ${PFM_LIBRARY} ${RE2_LIBRARY} Threads::Threads)
