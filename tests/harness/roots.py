"""Debian roots and kernels for the guests, made from the host's mirror and kept in build-vm/."""

import fcntl
import hashlib
import re
import shutil
import tempfile
from pathlib import Path

from . import ROOT, output, write_tree

CACHE = ROOT / "build-vm"
EXPIRED = "Acquire::Check-Valid-Until=false"  # an old release's lists are no longer renewed


def sources(suite):
    def mirror(label):
        found = output("apt-get", "indextargets", "--format", "$(REPO_URI)",
                       f"Label: {label}").split()
        assert found, f"apt has no source labelled {label}; add one, and run apt-get update"
        # Cloud images name a file that lists their mirrors, and a guest's root would lack it.
        if found[0].startswith("mirror+file:"):
            listed = Path(found[0].removeprefix("mirror+file:")).read_text()
            return re.search(r"^https?://\S+", listed, re.M)[0]
        return found[0]
    return [f"deb {mirror('Debian')} {suite} main",
            f"deb {mirror('Debian-Security')} {suite}-security main"]


def cached(name, recipe, make):
    """Makes it, in place of that of any other recipe, unless it is there."""
    path = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    CACHE.mkdir(exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the guests run side by side
        if not path.exists():
            partial = path.with_suffix(".partial")
            output("rm", "-rf", "--one-file-system", *CACHE.glob(f"{name}-*"))
            make(partial)
            partial.rename(path)
    return path


def root(name, suite, packages=(), architecture="amd64", variant="apt"):
    """With the variant `extract`, the packages are only unpacked, so any architecture will do."""
    flags = [f"--variant={variant}", f"--architectures={architecture}", "--skip=check/qemu",
             f"--aptopt={EXPIRED.replace('=', ' ')}",
             "--dpkgopt=force-unsafe-io", *(f"--include={package}" for package in packages)]
    return cached(f"{name}-{suite}", flags, lambda path: output(
        "unshare", "-m", "mmdebstrap", *flags, suite, path, *sources(suite), timeout=1200))


def kernel(suite, architecture="amd64"):
    """The release's current kernel, security updates included: a folder with vmlinuz and lib/."""
    def make(path):
        with tempfile.TemporaryDirectory() as name:
            work = write_tree(Path(name), {"sources.list": "\n".join(sources(suite))})
            (work / "lists").mkdir()
            options = [f"-o{option}" for option in (
                f"Dir::Etc::SourceList={work}/sources.list", "Dir::Etc::SourceParts=/dev/null",
                f"Dir::State::Lists={work}/lists", "Dir::State::status=/dev/null",
                f"Dir::Cache={work}", f"APT::Architecture={architecture}",
                f"APT::Architectures={architecture}", EXPIRED)]
            output("apt-get", *options, "update", timeout=600)
            depends = output("apt-cache", *options, "depends", f"linux-image-cloud-{architecture}")
            output("apt-get", *options, "download", re.search(r"linux-image-\d\S+", depends)[0],
                   cwd=work, timeout=600)
            output("dpkg-deb", "-x", next(work.glob("*.deb")), path)
            next(path.glob("boot/vmlinuz-*")).rename(path / "vmlinuz")
    return cached(f"kernel-{suite}-{architecture}", "", make)


def from_conda(name, *packages):
    """A folder with programs that Debian does not have."""
    def make(path):
        assert shutil.which("micromamba"), f"this needs micromamba, to fetch {packages}"
        output("micromamba", "create", "-qy", "-p", path, "-c", "conda-forge", *packages,
               timeout=900)
    return cached(f"conda-{name}", packages, make)


def run_in(folder, command):
    for file in ("hosts", "resolv.conf"):
        shutil.copy(Path("/etc") / file, folder / "etc")
    script = 'mount -t proc proc "$0/proc" && exec chroot "$0" sh -ec "$1"'
    output("unshare", "-m", "sh", "-c", script, folder, command, timeout=1200)


def disk_of(system, payload, path):
    """The root, with the payload at /mnt."""
    used = sum(int(output("du", "-sm", folder).split()[0]) for folder in (system, payload))
    script = 'mkdir -p "$0/mnt" && mount --bind "$1" "$0/mnt" && shift && exec "$@"'
    output("unshare", "-m", "sh", "-c", script, system, payload, "mke2fs", "-qF", "-t", "ext4",
           "-O", "^has_journal", "-d", system, path, f"{used * 5 // 4 + 400}M", timeout=1200)
    return path
