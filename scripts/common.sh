# shellcheck shell=bash
# Functions for ./dev and the scripts behind it, which all run from the project's root.

PATH=$PATH:/usr/sbin:/sbin
# Another Python on the PATH would not see the modules that Debian's packages install.
export PYTHON=/usr/bin/python3 PYTHONDONTWRITEBYTECODE=1
# ccache reads the compiler's list of headers instead of preprocessing a source a second time.
export CCACHE_DEPEND=1

BUILD_TOOLS=(g++ cmake ninja-build ccache pkgconf clang-19 bpftool dpkg-dev)
# CMake fetches the sources of civetweb and a few others itself; see cmake/Sources.cmake.
LIBRARIES=(libbpf-dev libcap-dev libcli11-dev libcrypt-dev libdw-dev libelf-dev libexpected-dev
  libncurses-dev libpfm4-dev libprotozero-dev libre2-dev libssl-dev libsystemd-dev libutfcpp-dev
  libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev)
TEST_LIBRARIES=(libgtest-dev libgmock-dev librapidcheck-dev python3)
# shellcheck disable=SC2034
TEST_TOOLS=(libbpf-tools linux-perf nginx-light openssl prometheus prometheus-alertmanager
  prometheus-node-exporter python3-pytest python3-yaml util-linux)
EMULATOR_TOOLS=(debian-archive-keyring mmdebstrap python3 qemu-system-x86)

say() { printf '== %s\n' "$*" >&2; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need PACKAGE...: installs those that are missing. Servers among them are not started.
need() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    say "not Debian, so nothing is installed; this needs the equivalents of: $*"
    return
  fi
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root scripts/install-packages.sh "${missing[@]}"
}

# debian_mirrors deb|deb-src: prints the lines of a sources.list for this machine's own mirrors.
debian_mirrors() {
  local label
  for label in Debian Debian-Security; do
    apt-get indextargets --format "$1 \$(REPO_URI) \$(RELEASE) main" "Label: $label"
  done | sort -u
}

# build FLAVOUR [TARGET...]: release builds in build/, the others in build-FLAVOUR/.
build() {
  local flavour=$1 folder=build-$1 options
  # clang builds with sanitizers in half of GCC's time. It warns of a deprecated call inside
  # libstdc++ 12's stable_sort, so that warning is turned off.
  local instrumented=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_COMPILER=clang++-19
    '-DCMAKE_CXX_FLAGS_DEBUG=-g1 -Wno-deprecated-declarations')
  shift
  case $flavour in
    release) folder=build options=(-DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG') ;;
    asan) options=("${instrumented[@]}" '-DLLC_SANITIZE=address,undefined') ;;
    tsan) options=("${instrumented[@]}" -DLLC_SANITIZE=thread) ;;
    fuzz) options=("${instrumented[@]}" '-DLLC_SANITIZE=fuzzer-no-link,address,undefined') ;;
  esac
  need "${BUILD_TOOLS[@]}" "${LIBRARIES[@]}" "${TEST_LIBRARIES[@]}"
  [[ $flavour == release ]] || need libclang-rt-19-dev llvm-19 # llvm-19 symbolises stack traces.
  mkdir -p "$folder"
  [[ -f $folder/build.ninja ]] ||
    flock "$folder" cmake -S . -B "$folder" -G Ninja --log-level=WARNING -DLLC_TESTS=ON -DLLC_WERROR=ON \
      -DCMAKE_CXX_COMPILER_LAUNCHER=ccache "${options[@]}" >&2
  CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 \
    flock "$folder" cmake --build "$folder" --parallel "${JOBS:-$(nproc)}" --target "$@" >&2
}

# prepare_modelled_guest demo|suite: installs and builds what that guest is made from.
prepare_modelled_guest() {
  local program use package packages=() targets=()
  while read -r program use package; do
    [[ $use == demo || $use == "$1" ]] || continue
    if [[ $package == built ]]; then targets+=("$program"); else packages+=("$package"); fi
  done < <(grep -v '^#' tests/cache/programs)
  need "${EMULATOR_TOOLS[@]}" "${packages[@]}"
  build release "${targets[@]}"
}

# pytest_as_root ARGUMENT...: runs tests that need root to load BPF programs.
pytest_as_root() {
  as_root env PYTHONDONTWRITEBYTECODE=1 "PATH=$PATH" "LLC_GUEST_OPTIONS=${LLC_GUEST_OPTIONS:-}" "LLC_BUILD=${LLC_BUILD:-$PWD/build}" \
    "$PYTHON" -m pytest "$@"
}
