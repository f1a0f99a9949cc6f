"""Where `profile` finds symbols, and what it does when a file is missing, wrong or a trap."""

import lzma
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import CPUS, eventually, output, pprof, run
from harness.profile import (FUNCTIONS, GENERATED, HEAVY, PROFILE, PROFILE_TIME, STEADY,
                             add_huge_zdebug_section, await_moved_code, build_go, compile_functions,
                             embed_debug_data, folded_stacks, is_unnamed, line_of,
                             strip_to_mini_debug_info, table_rows, top_of, top_of_program)


@pytest.fixture
def program(tmp_path):
    return Path(shutil.copy(FUNCTIONS, tmp_path / "program"))


@pytest.fixture(scope="module")
def static(tmp_path_factory):
    """This one is not position-independent, and runs in an empty root."""
    return compile_functions(tmp_path_factory.mktemp("static") / "program", "-static")


def folded_of(program, mode="faults"):
    return folded_stacks(
        output(*PROFILE, "--period=1", "--format=folded", "--", program, mode, 2, 0))


def top_of_process(process):
    def is_running_the_program():
        return "program" in os.readlink(f"/proc/{process.pid}/exe")
    eventually(is_running_the_program)
    return table_rows(output(*PROFILE, "--period=7", "--duration=500ms", "--pid", process.pid,
                             timeout=30))[0]


def has_line(row):
    return re.search(rf"functions.cpp:\d+ in {re.escape(HEAVY)}$", row.name)


def split_off_debug_file(program, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    output("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug)
    output("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)


def build_id_path(program):
    build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", program))[1]
    return f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


@pytest.mark.parametrize("version", [4, 5])
def test_the_lines_of_discarded_code_are_not_given_to_real_code(tmp_path, version):
    source = tmp_path / "program.c"
    source.write_text(f"""volatile unsigned long v;
        int main(void) {{ for (long i = 0; i < 30000000; ++i) {{ {"v += i; " * 8} }} }}
        #line 1 "discarded.c"
        void unused(void) {{\n""" + "v += 3;\n" * 1000 + "}\n")
    output("gcc", "-O1", f"-gdwarf-{version}", "-ffunction-sections", "-Wl,--gc-sections", "-pie",
           "-o", tmp_path / "program", source)
    report = output(*PROFILE_TIME, "--by=line", "--", tmp_path / "program")
    assert "main" in table_rows(report)[0].name and "discarded.c" not in report


def test_a_program_that_runs_from_memory():
    start = ("import os, sys; fd = os.memfd_create('program'); "
             "os.write(fd, open(sys.argv[1], 'rb').read()); os.execve(fd, sys.argv[1:], {})")
    report = output(*PROFILE, "--period=7", "--", sys.executable, "-c", start, FUNCTIONS, "faults",
                    50, 10_000)
    assert ("memfd:program", HEAVY) in [row[-2:] for row in table_rows(report)]


def test_a_shared_library(tmp_path):
    library = compile_functions(tmp_path / "libwork.so", "-shared", "-fPIC")
    output("g++", "-o", tmp_path / "program", library)
    assert top_of_program(tmp_path / "program")[-2:] == ("libwork.so", HEAVY)


def test_the_kernel():
    # The kernel faults while it fills the reader's fresh buffer.
    report = output(*PROFILE, "--period=1", "--format=folded", "--", "dd", "if=/dev/zero",
                    "of=/dev/null", "bs=1M", "count=1")
    stacks = folded_stacks(report)
    assert {"vfs_read", "read_zero", "ksys_read"} & set(max(stacks, key=stacks.get))


def test_a_stripped_program_shows_the_offset_of_the_instruction(program):
    start, size = re.search(r"(\w+) (\w+) T _ZN4work5heavy", output("nm", "-S", program)).groups()
    # light() keeps its name, and the symbols before heavy() must not lend it theirs.
    output("strip", "--wildcard", "--strip-symbol=_ZN4work5heavy*", program)
    stacks = folded_of(program)
    file, offset = max(stacks, key=stacks.get)[-1].split("+")
    assert file == "program" and 0 <= int(offset, 16) - int(start, 16) < int(size, 16)


def test_code_without_symbols_gets_one_row_and_a_hint(program):
    output("strip", program)
    done = run(*PROFILE, "--period=1", "--", program, "faults", 2, 0)
    row, = (row for row in table_rows(done.stdout) if row.file == "program")
    assert is_unnamed(row) and 800 <= row.misses < 820
    assert re.search(rf"no function's name, .*in {program}. Install its debug symbols", done.stderr)


def test_mini_debug_info_is_read_unless_it_is_damaged_or_huge(program):
    strip_to_mini_debug_info(program)
    assert top_of_program(program).name == HEAVY
    packed = program.with_suffix(".xz").read_bytes()
    huge = lzma.compress(lzma.decompress(packed) + bytes(128 << 20), preset=0)
    for content in (packed[:-20], lzma.compress(b"no ELF"), huge):
        embed_debug_data(program, content)
        assert is_unnamed(top_of_program(program))


@pytest.mark.parametrize("compiler, options", [("g++", []), ("g++", ["-gdwarf-4", "-flto"]),
                                               ("clang++-19", [])])
def test_a_sample_belongs_to_the_inlined_function(program, compiler, options):
    compile_functions(program, *options, compiler=compiler)
    # GCC's debug information has no mangled name, and so no parameters, for a private function.
    fill = r"work::\(anonymous namespace\)::Table::fill(\(char volatile\*\))?"
    container = "work::container(unsigned long)"
    top = top_of(program, "inlined", 2, 0)
    assert re.fullmatch(rf"{fill} \(inlined in {re.escape(container)}\)", top.name)
    assert top.misses == 600

    stacks = folded_of(program, "inlined")
    *_, outer, middle, inner = max(stacks, key=stacks.get)
    assert (outer, middle) == (container, "work::refill(char*)") and re.fullmatch(fill, inner)

    file = program.with_suffix(".pb.gz")
    output(*PROFILE, "--period=1", "--format=pprof", "--output", file, program, "inlined", 2, 0)
    pprof.assert_parca_would_import(file)
    lines = map(line_of, ("fill faults here", "refill calls here", "container calls here"))
    calls = (rf"{name}.*functions.cpp:{line} " for name, line in
             zip((fill, "work::refill", "work::container"), lines))
    assert re.search(r".*\n +".join(calls), pprof.go_tool("-raw", file))


def test_a_stripped_go_program(tmp_path):
    program = build_go("go", tmp_path)
    rows = table_rows(output(*PROFILE_TIME, "--", program, 30))
    assert next(row.name for row in rows if row.file == "program") == "main.walkTable"


def test_the_vdso():
    report = output(*PROFILE_TIME, "--", FUNCTIONS, "clock", 300, 0)
    in_vdso = [row.name for row in table_rows(report) if row.file == "[vdso]"]
    assert in_vdso[0] == "__vdso_clock_gettime"


def test_code_that_was_moved_to_anonymous_memory_is_named_if_it_is_the_same(rig, program, static):
    for one in (program, static):
        process = rig.spawn(one, "moved", *STEADY)
        await_moved_code(process)
        assert top_of_process(process)[-2:] == ("program", HEAVY)
    assert top_of(program, "moved", 20, 20_000)[-2:] == ("program", HEAVY)
    assert top_of(program, "other", 20, 20_000)[-2:] == ("[jit]", "[no symbol]")


@pytest.mark.parametrize("options", [[], ["--remove-section=.note.gnu.build-id"]])
def test_a_linked_debug_file_is_used_only_if_it_matches(program, static, options):
    output("objcopy", *options, program)
    debug = program.parent / ".debug/program.debug"
    split_off_debug_file(program, debug)
    assert has_line(top_of_program(program, by="line"))
    shutil.copy(static, debug)
    assert is_unnamed(top_of_program(program))


def test_a_file_that_dwz_shares_is_used_unless_it_is_a_fifo(program):
    shared = program.parent / "shared.debug"
    # In DWARF 4, reading a table of lines needs a string from the shared file.
    compile_functions(program, "-gdwarf-4")
    output("dwz", "-m", shared, "-M", shared, program, shutil.copy(program, f"{program}2"))
    assert has_line(top_of_program(program, by="line"))
    shared.unlink()
    os.mkfifo(shared)
    assert top_of_program(program, by="line").name == HEAVY


def test_a_file_that_dwz_shares_must_be_beside_the_program_and_not_huge(program):
    shared = program.parent / "sub/shared.debug"
    shared.parent.mkdir()
    compile_functions(program, "-gdwarf-4")
    beside = shutil.copy(program, shared.parent)
    output("dwz", "-m", shared, "-M", shared, program, beside)
    assert top_of_program(program, by="line").name == HEAVY
    assert has_line(top_of_program(beside, by="line"))
    add_huge_zdebug_section(shared)
    assert top_of_program(beside, by="line").name == HEAVY


def test_a_debug_link_with_a_slash_is_ignored(program):
    debug = program.parent / "sub_program.debug"
    split_off_debug_file(program, debug)
    program.write_bytes(program.read_bytes().replace(b"sub_program", b"sub/program"))
    (program.parent / "sub").mkdir()
    debug.rename(program.parent / "sub/program.debug")
    assert is_unnamed(top_of_program(program))


def test_a_fifo_in_place_of_split_dwarf_is_not_opened(program):
    compile_functions(program, "-gsplit-dwarf")
    split, = program.parent.glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    assert has_line(top_of_program(program, by="line"))


def test_no_debuginfod_client_is_loaded(program):
    output("strip", program)
    done = run(*PROFILE, "--by=line", "--", program, "faults", 2, 0,
               env={**os.environ, "LD_DEBUG": "files"})
    assert "libdw.so" in done.stderr and "libdebuginfod" not in done.stderr


def test_debug_files_are_looked_up_inside_the_targets_root(rig, static, tmp_path):
    root, outside = tmp_path / "root", tmp_path / "outside.debug"
    root.mkdir()
    program = Path(shutil.copy(static, root))
    debug = root / build_id_path(program)
    split_off_debug_file(program, outside)
    debug.parent.mkdir(parents=True)
    process = rig.spawn("chroot", root, "/program", "faults", *STEADY)
    for trap in (lambda: debug.symlink_to(outside),
                 lambda: debug.symlink_to(os.path.relpath(outside, debug.parent)),
                 lambda: os.mkfifo(debug)):
        trap()
        assert is_unnamed(top_of_process(process))
        debug.unlink()
    shutil.copy(outside, root / "inside.debug")
    debug.symlink_to("/inside.debug")
    assert top_of_process(process).name == HEAVY


@pytest.mark.parametrize("then", ["true", "mount -t overlay -o lowerdir=a:b none a"])
def test_a_file_in_another_mount_namespace(rig, program, tmp_path, then):
    hidden = tmp_path / "hidden"
    hidden.mkdir()
    script = (f'mount -t tmpfs none "$0" && cd "$0" && mkdir a b && cp "$1" a && {then} && '
              'shift && exec a/program faults "$@"')
    process = rig.spawn("unshare", "-m", "sh", "-c", script, hidden, program, *STEADY)
    assert top_of_process(process).name == HEAVY and not list(hidden.iterdir())


def test_a_running_program_keeps_its_symbols_when_its_file_is_replaced(rig, program):
    process = rig.spawn(program, "faults", *STEADY)
    program.unlink()
    shutil.copy("/bin/sh", program)
    assert top_of_process(process)[-2:] == ("program", HEAVY)


@pytest.mark.parametrize("change", ["rm $0", "cp $1 $0", "rm $0; cp $1 $0", "rm $0; mkfifo $0"])
def test_a_program_that_changed_before_it_could_be_opened_has_no_names(program, change):
    renamed = program.parent / "renamed"
    output("objcopy", "--redefine-sym=_ZN4work5heavyEPVc=wrong", program, renamed)
    script = f"kill -STOP $PPID; $0 faults 2 0; sleep 0.05; {change}; kill -CONT $PPID"
    assert is_unnamed(top_of("sh", "-c", script, program, renamed))


def test_a_program_that_is_overwritten_before_the_report_has_no_names(program):
    renamed = program.parent / "renamed"
    output("objcopy", "--redefine-sym=_ZN4work5heavyEPVc=wrong", program, renamed)
    assert is_unnamed(top_of("sh", "-c", "$0 faults 20 10000; cp $1 $0", program, renamed))


def test_a_jit_keeps_its_names_after_records_were_lost():
    script = ("$0 jit 60 20000 & sleep 0.3; kill -STOP $PPID; $1 -c \"$2\"; kill -CONT $PPID; "
              "sleep 0.1; /bin/true; wait")
    storm = "import mmap\nfor _ in range(30000): mmap.mmap(-1, 1, prot=mmap.PROT_EXEC).close()"
    report = output(*PROFILE, "--period=1", "--", "taskset", "-c", CPUS[0], "sh", "-c", script,
                    FUNCTIONS, sys.executable, storm)
    assert [row.name for row in table_rows(report) if row.file == "[jit]"] == [GENERATED]


def test_a_symbols_name_stays_text(program):
    output("objcopy", "--redefine-sym=_ZN4work5heavyEPVc=a\x1b[2J\nb;c", program)
    assert top_of_program(program).name == r"a\x1b[2J\x0ab;c"
    folded = output(*PROFILE, "--period=1", "--format=folded", "--", program, "faults", 2, 0)
    assert r";a\x1b[2J\x0ab:c 600" in folded


def test_a_jit_map_is_found_by_the_inner_pid_in_the_targets_root(rig, static, tmp_path):
    (tmp_path / "tmp").mkdir()
    shutil.copy(static, tmp_path)
    parent = rig.spawn("unshare", "--pid", "--fork", "--kill-child", "--root", tmp_path, "/program",
                       "jit", *STEADY)
    jit_map = tmp_path / "tmp/perf-1.map"
    eventually(jit_map.read_text)
    pid = output("pgrep", "-P", parent.pid).strip()

    def top():
        return table_rows(output(*PROFILE, "--period=7", "--duration=500ms", "--pid", pid))[0]
    assert top()[-2:] == ("[jit]", GENERATED)
    os.chown(jit_map, 65534, 65534)
    assert top()[-2:] == ("[jit]", "[no symbol]")
    os.chown(jit_map, 0, 0)
    os.utime(jit_map, (0, 0))
    assert top()[-2:] == ("[jit]", "[no symbol]")
    jit_map.unlink()
    os.mkfifo(jit_map)
    assert top()[-2:] == ("[jit]", "[no symbol]")


def test_a_jit_map_that_is_written_at_the_exit_to_a_private_tmp():
    script = 'mount -t tmpfs none /tmp && exec /proc/self/fd/3 late 20 20000'
    command = ["sh", "-c", 'exec unshare -m sh -c "$0" 3<"$1"', script, FUNCTIONS]
    assert top_of(*command)[-2:] == ("[jit]", GENERATED)


def test_a_jit_map_of_a_later_process_with_the_same_pid_names_only_its_own_code(static, tmp_path):
    (tmp_path / "tmp").mkdir()
    shutil.copy(static, tmp_path)
    start = "setarch -R unshare --pid --fork --root . /program late"
    script = f"{start} 20 20000; {start} 21 20000; sed s/add/drop/ tmp/* >new; cp new tmp/*"
    report = output(*PROFILE, "--period=1", "--", "sh", "-c", script, cwd=tmp_path)
    assert {(row.name, row.misses) for row in table_rows(report) if row.file == "[jit]"} == {
        ("[no symbol]", 2000), (GENERATED.replace("add", "drop"), 2100)}
