"""Builds what a guest boots from: the model, a kernel with its driver, and the files."""

import re
import shutil
import sysconfig
from pathlib import Path

from harness import BUILD, ROOT, output, run
from harness.roots import cached, root, run_in

from . import FOLDER

QEMU = "qemu-system-x86_64"
# The Debian release that each kernel comes from.
KERNELS = {"6.1": "bookworm", "6.12": "trixie"}
SYSTEM_PATH = "/usr/bin:/usr/sbin:/bin:/sbin"
UNUSED_PYTHON = {"test", "dist-packages", "distutils", "lib2to3", "pydoc_data", "idlelib", "venv"}

# The image has to be the very build that the headers describe.
FETCH_KERNEL = """
version=$(basename /usr/src/linux-headers-*-cloud-amd64 | cut -d- -f3-)
rm -rf /kernel /unpacked && mkdir -p /kernel/modules /unpacked && cd /unpacked
apt-get -qq update && apt-get -qq download linux-image-$version
dpkg-deb -x ./*.deb . && cp boot/vmlinuz-* /kernel/vmlinuz
[ -d lib ] || ln -s usr/lib lib
depmod -b . $version
modprobe -d . -S $version --show-depends -a virtio_pci virtio_net | awk '
  $1 == "insmod" && !seen[$2]++ { printf "%s %02d\\n", $2, NR }' |
  while read -r file order; do xzcat -f $file >/kernel/modules/$order.ko; done
rm -rf /unpacked
"""
BUILD_DRIVER = "make -s -C /usr/src/linux-headers-*-cloud-amd64 M=/source/driver"


def sources(*folders):
    return [file.read_bytes() for folder in folders for file in sorted((FOLDER / folder).iterdir())]


def plugin():
    major = re.search(r"version (\d+)", output(QEMU, "--version"))[1]
    command = ["gcc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", f"-DQEMU_MAJOR={major}"]
    return cached("cache-model", (command, sources("model")),
                  lambda path: output(*command, "-o", path, FOLDER / "model/plugin.c"))


def kernel(version):
    """A folder with vmlinuz, the network card's modules and the driver of the modelled PMU."""
    def make(path):
        # A module must be built by its kernel's compiler, so each release gets a root of its own.
        builder = root("headers", KERNELS[version],
                       ["linux-headers-cloud-amd64", "make", "kmod", "xz-utils"])
        shutil.rmtree(builder / "source", ignore_errors=True)
        for folder in ("driver", "model"):
            shutil.copytree(FOLDER / folder, builder / "source" / folder)
        if not (builder / "kernel").exists() or (builder / "unpacked").exists():
            run_in(builder, FETCH_KERNEL)
        run_in(builder, BUILD_DRIVER)
        shutil.copytree(builder / "kernel", path)
        shutil.copy(builder / "source/driver/modelled_pmu.ko", path)
    recipe = (FETCH_KERNEL, sources("driver"), (FOLDER / "model/registers.h").read_bytes())
    return cached(f"cache-kernel-{version}", recipe, make)


def programs(use):
    """Maps the name of each program for the "demo" or the "suite" to the host's file."""
    lines = (FOLDER / "programs").read_text().splitlines()
    found = {}
    for name, needed_for, package in (line.split() for line in lines if not line.startswith("#")):
        if needed_for in ("demo", use):
            found[name] = shutil.which(name, path=BUILD if package == "built" else SYSTEM_PATH)
            if not found[name]:
                raise FileNotFoundError(f"the guest needs {name}; ./dev builds or installs it")
    return found


def python_files():
    """Python's library, and those of the tests' own modules that run in the guest."""
    library = [file for file in Path(sysconfig.get_path("stdlib")).rglob("*")
               if file.suffix in (".py", ".pyc", ".so") and file.exists()
               and not UNUSED_PYTHON & set(file.parts)]
    own = [file for name in ("harness", "hardware", "cache/services")
           for file in (ROOT / "tests" / name).glob("*.py")]
    return {**{str(file): file for file in library},
            **{f"/{file.relative_to(ROOT)}": file for file in own}}


def files(kernel_folder, use):
    """Maps each path in the guest to the host's file. The programs are the host's own."""
    binaries = {f"/usr/bin/{name}": file for name, file in programs(use).items()}
    python = python_files() if "/usr/bin/python3" in binaries else {}
    linked = run("ldd", *binaries.values(), *(name for name in python if name.endswith(".so")))
    return {"/init": FOLDER / "init", **binaries, **python,
            **{file: file for file in re.findall(r"(/\S+) \(0x", linked.stdout)},
            **{f"/{file.relative_to(kernel_folder)}": file for file in kernel_folder.rglob("*.ko")}}


def write_initramfs(archive, files):
    """Writes cpio's `newc` format. Times are kept, or Python would compile its library anew."""
    def add(name, mode, time=0, content=b""):
        name = name.encode() + b"\0"
        fields = (0, mode, 0, 0, 1, time, len(content), 0, 0, 0, 0, len(name), 0)
        for part in (b"070701" + b"".join(b"%08x" % field for field in fields) + name, content):
            archive.write(part + bytes(-len(part) % 4))

    for folder in sorted({parent for name in files for parent in Path(name).parents}):
        add(f".{folder}", 0o040755)
    for name, source in files.items():
        add(f".{name}", 0o100755, int(Path(source).stat().st_mtime), Path(source).read_bytes())
    add("TRAILER!!!", 0)
    archive.flush()
