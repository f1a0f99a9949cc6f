"""A QEMU guest whose cache and PMU are modelled. docs/testing.md says what it can show."""

from harness import ROOT

FOLDER = ROOT / "tests/cache"
