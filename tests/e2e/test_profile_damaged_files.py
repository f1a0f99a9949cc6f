"""What `profile` does with a program whose tables or debug information are damaged or crafted."""

import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import output
from harness.profile import (FUNCTIONS, HEAVY, add_huge_zdebug_section, compile_functions,
                             is_unnamed, top_of, top_of_program)


@pytest.fixture
def program(tmp_path):
    return Path(shutil.copy(FUNCTIONS, tmp_path / "program"))


@pytest.mark.parametrize("section", [".debug_str", ".debug_line_str"])
@pytest.mark.parametrize("packing", ["none", "zlib"])
def test_debug_information_whose_last_string_has_no_end_is_not_read(program, section, packing):
    def top_with(content):
        strings.write_bytes(content)
        output("objcopy", f"--update-section={section}={strings}", program, changed)
        output("objcopy", f"--compress-debug-sections={packing}", changed)
        return top_of(changed, "inlined", 2, 0).name

    strings, changed = program.with_name("strings"), program.with_name("changed")
    compile_functions(program)
    output("objcopy", f"--dump-section={section}={strings}", program)
    whole = strings.read_bytes()
    assert "inlined in" in top_with(whole)
    assert top_with(whole + b"x") == "work::container(unsigned long)"


def compile_with_last_string(program, abbreviations, entries, directive):
    """The string is the end of .debug_info. All of the heavy function is line 7 of heavy.c."""
    source = program.with_suffix(".s")
    source.write_text(f"""
        .macro addresses
        .quad _ZN4work5heavyEPVc, _ZN4work5heavyEPVc + 256
        .endm
        .section .note.GNU-stack, ""
        .section .debug_line
        .long 3f - 1f
     1: .short 3
        .long 2f - 1f
     1: .byte 1, 1, 0, 1, 10,  0, 1, 1, 1, 1, 0, 0, 0, 1,  0
        .ascii "heavy.c\\0\\0\\0\\0\\0"
     2: .byte 0, 9, 2
        .quad _ZN4work5heavyEPVc
        .byte 3, 6, 1,  2, 0x80, 2,  0, 1, 1
     3: .section .debug_abbrev
        .byte {abbreviations}, 0x08, 0, 0,  0
        .section .debug_info
     0: .long 2f - 1f
     1: .short 4
        .long 0
        .byte 8, 1
        addresses
        {entries}
        {directive} "last"
     2:
    """)
    return compile_functions(program, "-g0", source)


@pytest.mark.parametrize("attribute", [0x03, 0x6e], ids=["name", "linkage_name"])
def test_an_inlined_functions_name_that_has_no_end_is_not_read(program, attribute):
    # A unit, a function, an inlined call, and the function that the call links to.
    abbreviations = ("1, 0x11, 1, 0x11, 1, 0x12, 1, 0, 0,  2, 0x2e, 1, 0x11, 1, 0x12, 1, 0, 0,"
                     f"3, 0x1d, 0, 0x11, 1, 0x12, 1, 0x31, 0x13, 0, 0,  4, 0x2e, 0, {attribute}")
    entries = ".byte 2; addresses; .byte 3; addresses; .long 1f - 0b; .byte 0; 1: .byte 4"
    compile_with_last_string(program, abbreviations, entries, ".asciz")
    assert top_of_program(program).name.startswith("last ")
    compile_with_last_string(program, abbreviations, entries, ".ascii")
    assert top_of_program(program).name == HEAVY


def test_a_unit_whose_directory_has_no_end_is_not_read(program):
    unit = "1, 0x11, 0, 0x11, 1, 0x12, 1, 0x10, 0x17, 0x1b"
    compile_with_last_string(program, unit, ".long 0", ".asciz")
    assert top_of_program(program, by="line").name.endswith(f"heavy.c:7 in {HEAVY}")
    compile_with_last_string(program, unit, ".long 0", ".ascii")
    assert top_of_program(program, by="line").name == HEAVY


def test_a_file_whose_section_names_pose_as_debug_information_is_not_read(program):
    program.write_bytes(program.read_bytes().replace(b".shstrtab\0", b".zdebug_x\0"))
    assert is_unnamed(top_of_program(program))


def test_debug_information_that_claims_to_be_huge_is_not_read(program):
    add_huge_zdebug_section(program)
    assert top_of_program(program, by="line").name == HEAVY


def test_tables_that_are_too_large_together_are_not_read(program):
    content = bytearray(program.read_bytes())
    headers, = struct.unpack_from("<Q", content, 0x28)
    # The two note sections each claim 300 MiB, and the file is padded to hold them.
    for index in re.findall(r"\[ *(\d+)\] \.note", output("readelf", "-SW", program))[:2]:
        struct.pack_into("<Q", content, headers + 64 * int(index) + 32, 300 << 20)
    program.write_bytes(content)
    os.truncate(program, 301 << 20)
    assert is_unnamed(top_of_program(program))


def test_corrupt_sections_never_stop_the_report(program):
    original = program.read_bytes()
    # Nothing from here on is loaded, so the program still runs.
    start = int(re.search(r"\.comment +\w+ +\w+ (\w+)", output("readelf", "-SW", program))[1], 16)
    for seed in range(5):
        generator, content = random.Random(seed), bytearray(original)
        for _ in range(4 ** (seed + 1)):
            content[generator.randrange(start, len(content))] = generator.randrange(256)
        program.write_bytes(content)
        assert top_of_program(program, by="line").misses == 600
    program.write_bytes(original[:start])
    assert is_unnamed(top_of_program(program))


def test_functions_that_share_one_endless_list_of_ranges_do_not_stall_the_report(program):
    source = program.with_suffix(".s")
    source.write_text("""
        .section .note.GNU-stack, ""
        .section .debug_line
        .long 0
        .section .debug_abbrev  # A unit with its addresses, and a function with its ranges.
        .byte 1, 0x11, 1, 0x11, 1, 0x12, 1, 0, 0,  2, 0x2e, 0, 0x55, 0x17, 0, 0,  0
        .section .debug_info
        .long 2f - 1f
     1: .short 4
        .long 0
        .byte 8, 1
        .quad _ZN4work5heavyEPVc, _ZN4work5heavyEPVc + 256
        .fill 200000, 5, 2
        .byte 0
     2: .section .debug_ranges
        .fill 400000, 8, 0x7000000
        .quad 0, 0
    """)
    compile_functions(program, "-g0", source)
    assert top_of_program(program).name == HEAVY
