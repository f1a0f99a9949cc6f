"""`profile --base` and `profile --format svg`, on page faults."""

import gzip
import re
import shutil
from xml.etree import ElementTree

import pytest
from harness import ROOT, output, run
from harness.browser import chromium
from harness.profile import CALLER, FUNCTIONS, HEAVY, LIGHT, PROFILE, changed_rows
from harness.rig import PlainRig

EXACT = [*PROFILE, "--period=1"]
OLD_FILE = ROOT / "tests/fixtures/profile-0.2.pb.gz"
SVG = "{http://www.w3.org/2000/svg}"


def test_a_comparison_shows_what_came_and_what_went(tmp_path):
    base = tmp_path / "base.pb.gz"
    output(*EXACT, "--format=pprof", "--output", base, FUNCTIONS, "inlined", 20, 0)
    inlined = "(inlined in work::container"
    for file, went in ((base, inlined), (OLD_FILE.with_name("profile-0.3.pb.gz"), inlined),
                       (OLD_FILE, "work::container")):
        done = run(*EXACT, "--base", file, FUNCTIONS, "faults", 20, 0)
        rows = changed_rows(done.stdout)
        assert [row.name for row in rows if row.misses_per_second > 0][:2] == [HEAVY, LIGHT]
        assert went in next(row.name for row in rows if row.misses_per_second < 0)
        assert ("the base has no margins" in done.stderr) == (file == OLD_FILE)


def old_file_with(old, new):
    return gzip.compress(gzip.decompress(OLD_FILE.read_bytes()).replace(old, new))


@pytest.mark.parametrize("content, reason", [
    (lambda: b"SHARE MISSES", "no gzip file"),
    (lambda: OLD_FILE.read_bytes()[:-9], "it is damaged"),
    (lambda: gzip.compress(b"SHARE MISSES"), "not in pprof's format"),
    (lambda: gzip.compress(bytes(1 << 20)) * 129, "more than 128 MiB"),
    (lambda: gzip.compress(b"\x32\x00" * 2_000_001), "more than 2000000 entries"),
    (lambda: old_file_with(b"misses", b"allocs"), "not of references and misses"),
    (lambda: old_file_with(b"Events", b"Others"), "does not name its events"),
    (lambda: old_file_with(b"page-faults and", b"\x1b[2Jfaultss and"),
     r"the base is of \x1b[2Jfaultss and page-faults, but"),
])
def test_any_other_base_is_refused_before_the_command_runs(tmp_path, content, reason):
    (tmp_path / "base").write_bytes(content())
    done = run(*EXACT, "--base", tmp_path / "base", "echo", "ran")
    assert (done.returncode, done.stdout) == (1, "") and reason in done.stderr


def test_flags_that_do_not_fit_a_base_are_refused(tmp_path):
    base = shutil.copy(OLD_FILE, tmp_path)
    for flag in ("--format=svg", "--by=line", f"--output={base}"):
        done = run(*PROFILE, "--base", base, flag)
        assert done.returncode == 2 and "--base" in done.stderr


def frames_of(picture):
    """Maps the name of each frame to its element."""
    return {frame.find(f"{SVG}title").text.split("\n")[0]: frame
            for frame in ElementTree.fromstring(picture).iterfind(f"{SVG}svg/{SVG}svg")}


def test_a_flame_graph_has_misses_for_width_and_the_hit_ratio_for_colour():
    frames = frames_of(output(*EXACT, "--format=svg", FUNCTIONS, "faults", 20, 0))
    heavy, light, caller = (
        {key: float(value.rstrip("%")) for key, value in frames[name].items()}
        for name in (HEAVY, LIGHT, CALLER))
    assert heavy["width"] == pytest.approx(3 * light["width"], abs=0.01)
    assert light["x"] == pytest.approx(heavy["x"] + heavy["width"], abs=0.01)
    assert heavy["y"] == light["y"] == caller["y"] - caller["height"] and heavy["x"] >= caller["x"]
    assert "6k references, hit ratio 0.0% ±0.0" in frames[HEAVY].find(f"{SVG}title").text
    assert frames[HEAVY].find(f"{SVG}rect").get("fill") == "#f06446"


def test_names_stay_text_in_a_browser(tmp_path):
    name = "]]></title><script>alert(1)</script><image href='x'/>&lt;\uffff\x01"
    program = shutil.copy(FUNCTIONS, tmp_path / "<a>&")
    output("objcopy", f"--redefine-sym=_ZN4work5heavyEPVc={name}", program)
    output(*EXACT, "--format=svg", "--output", tmp_path / "a.svg", program, "faults", 2, 0)
    with PlainRig() as rig:
        page = chromium(rig, f"file://{tmp_path}/a.svg", "--dump-dom")
    assert {"<a>&", name[:-2] + r"\xef\xbf\xbf\x01"} <= set(frames_of(page))
    assert {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(page).iter()} == {
        "svg", "style", "text", "title", "rect"}


def test_a_report_for_standard_output_keeps_what_is_there(tmp_path):
    log = tmp_path / "log"
    output("sh", "-c", f'{{ echo earlier; "$@"; echo later; }} >{log}', "-", *PROFILE,
           "--output=/dev/stdout", "--", "echo", "own")
    assert re.fullmatch(r"earlier\nown\n\d+ samples in .*\nlater\n", log.read_text(), re.S)
