"""The project, built for each guest."""

import os
import re
import shutil

from harness import ROOT, output
from harness.profile import compile_functions
from harness.roots import CACHE, HOST_SUITE, cached, root, run_in

LIBRARIES = output("bash", "-c", '. scripts/common.sh; echo "${LIBRARIES[@]}"', cwd=ROOT).split()
CONTAINERFILE = (ROOT / "deploy/Containerfile").read_text()
BUILD_STEP, INSTALL_STEP = re.findall(r"^RUN (.*)", CONTAINERFILE, re.M)
SOURCES = [file for file in output("git", "-c", f"safe.directory={ROOT}", "ls-files", "-co",
                                   "--exclude-standard", ":!tests", cwd=ROOT).splitlines()
           if (ROOT / file).exists()]


def copy_of_base(suite):
    return lambda path: output("cp", "-a", root("base", suite), path)


def package(suite):
    """For another release than the host's, by the Containerfile's first stage on a bare root."""
    def make(path):
        builder = cached(f"builder-{suite}", BUILD_STEP, copy_of_base(suite))
        shutil.rmtree(builder / "source", ignore_errors=True)
        for file in SOURCES:
            (builder / "source" / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / file, builder / "source" / file)
        run_in(builder, BUILD_STEP)
        shutil.copytree(builder / "source/build-deb", path, ignore=lambda *_: ["source"])
    folder = ROOT / "build-deb"
    if suite != HOST_SUITE:
        folder = cached(f"package-{suite}", [(ROOT / file).read_bytes() for file in SOURCES], make)
    return next(folder.glob("*.deb"))


def image():
    """What the Containerfile's second stage makes of a bare Debian 13."""
    def make(path):
        copy_of_base("trixie")(path)
        shutil.copy(package("trixie"), path / "tmp")
        run_in(path, INSTALL_STEP)
    return cached("image", (INSTALL_STEP, package("trixie").read_bytes()), make)


def libraries_of(suite):
    depends = output("dpkg-deb", "-f", package(suite), "Depends")
    return [item.split()[0] for item in depends.split(",")]


def workload(folder, compiler="g++"):
    output(compiler, "-std=c++20", "-O2", "-static", "-o", folder / "llc-load",
           ROOT / "tests/workloads/load.cpp")
    compile_functions(folder / "llc-functions", "-static", compiler=compiler)
    output(compiler, "-std=c++20", "-shared", "-fPIC", "-o", folder / "llc-preload.so",
           ROOT / "tests/workloads/preload.cpp")


def arm64_root():
    tools = ["libc6-dev", "libstdc++6", "dash", "coreutils", "mount", "util-linux", "iproute2",
             "python3-pytest", "sysvinit-utils"]
    return root("arm64", HOST_SUITE, [*LIBRARIES, *tools], "arm64", "extract")


def cross_build(folder):
    """This is also CI's one build without unity, so it finds a file that lacks an #include."""
    sysroot, build = arm64_root(), CACHE / "cross"
    for link in sysroot.glob("usr/lib/aarch64-linux-gnu/*.so"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(f"{sysroot}{target}", link.parent))
    environment = {**os.environ, "PKG_CONFIG_SYSROOT_DIR": str(sysroot), "PKG_CONFIG_LIBDIR":
                   f"{sysroot}/usr/lib/aarch64-linux-gnu/pkgconfig:{sysroot}/usr/share/pkgconfig",
                   "CCACHE_BASEDIR": str(ROOT), "CCACHE_NOHASHDIR": "1", "CCACHE_DEPEND": "1"}
    output("cmake", "-S", ROOT, "-B", build, "-GNinja", "-DCMAKE_SYSTEM_NAME=Linux",
           "-DCMAKE_SYSTEM_PROCESSOR=aarch64", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
           "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++", f"-DCMAKE_SYSROOT={sysroot}",
           "-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER", "-DLLC_WERROR=ON",
           "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
           "-DCMAKE_CXX_FLAGS_RELEASE=-O1", env=environment)
    jobs = os.environ.get("JOBS") or os.cpu_count()
    output("cmake", "--build", build, "--parallel", jobs, env=environment, timeout=1200)
    shutil.copy(build / "llc-exporter", folder)
