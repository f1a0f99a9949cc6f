"""A /metrics page."""

import re

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Page:
    def __init__(self, text):
        self.text = text
        self.families = {}
        for line in text.split("\n"):
            if line and not line.startswith("#"):
                name, labels, value = SAMPLE.fullmatch(line).groups()
                labels = {key: re.sub(r"\\(.)", r"\1", quoted)
                          for key, quoted in LABEL.findall(labels or "")}
                self.families.setdefault(name, []).append((labels, float(value)))

    def series(self, name, **wanted):
        return [(labels, value) for labels, value in self.families.get(name, [])
                if all(labels.get(key) == str(text) for key, text in wanted.items())]

    def value(self, name, **wanted):
        """Of the one series that matches, or None."""
        found = self.series(name, **wanted)
        assert len(found) <= 1, found
        return found[0][1] if found else None

    def total(self, name, **wanted):
        return sum(value for _, value in self.series(name, **wanted))

    def counts(self, scope, **wanted):
        return tuple(self.total(f"llc_{scope}_{event}_total", **wanted)
                     for event in ("references", "misses"))

    def accounted(self, scope):
        """The scope's series and the unattributed events together."""
        return tuple(self.total(f"llc_{scope}_{event}_total")
                     + self.total("llc_event_unattributed_total", event=event)
                     for event in ("references", "misses"))

    def counters(self):
        return {(name, tuple(labels.items())): value for name in self.families
                if name.endswith("_total") for labels, value in self.families[name]}

    def size(self):
        return sum(map(len, self.families.values()))
