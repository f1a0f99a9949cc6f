"""libllc's reads without a system call, which use rdpmc on x86."""

from harness import BUILD, output

from .bench import Unusable


def inline_reads(_bench):
    rounds, in_user_space, disordered, references, *_ = map(
        int, output(BUILD / "llc-reader", "agree", 1).split())
    if in_user_space == disordered == 0:
        raise Unusable("every read needed a system call; docs/library.md lists the causes")
    return disordered == 0 and references > 0, (
        f"{in_user_space} of {rounds} rounds read in user space, and {disordered} disagreed with "
        "read()")
