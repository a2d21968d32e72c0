"""Tables written in random layouts, and mangled."""

import gzip
import lzma
from pathlib import Path

_ENERGIES = ("energy", "other_energy", *(f"{axis}_{end}" for axis in ("e", "true", "other") for end in ("low", "high")))
PACKERS = {"": bytes, ".gz": gzip.compress, ".xz": lzma.compress}
UNITS = {
    **{name: {"MeV": 1, "keV": 1e3, "GeV": 1e-3} for name in _ENERGIES},
    "power": {"GW": 1, "MW": 1e3},
    "baseline": {"km": 1, "m": 1e3},
    "load": {"percent": 100},
}


def written(rng, columns):
    """A config's entry for a file of these columns, in a layout drawn at random."""
    names, rows = rng.sample(list(columns), len(columns)), len(next(iter(columns.values())))
    units = {name: rng.choice(list(UNITS.get(name, {"": 1}).items())) for name in names}
    ours = [f"{name}_{units[name][0]}".lower().rstrip("_") for name in names]
    separator = rng.choice([",", ", ", ";", "\t", " | ", " ", "    "])
    mark, exponent = rng.choice("." if "," in separator else ".,"), rng.choice("eED")

    def cell(name, value):
        return value if name == "name" else f"{value * units[name][1]:.16e}".replace("e", exponent).replace(".", mark)

    data = [separator.join(cell(name, columns[name][row]) for name in names) for row in rng.sample(range(rows), rows)]
    data.insert(rng.randint(1, rows), rng.choice(["", "# a remark", "-" * 20]))
    theirs = [f"c{i}" for i in range(len(names))]
    header, told = rng.choice(
        [
            ([separator.join(ours)], None),
            (["# " + " ".join(ours)], None),
            ([(separator if separator != " " else "  ").join(f"{n.title()} [{units[n][0]}]" for n in names)], None),
            ([separator.join(names), separator.join(f"({units[n][0]})" for n in names), "=" * 20], None),
            ([separator.join(theirs)], dict(zip(ours, theirs, strict=True))),
            ([separator.join(theirs)], ours),
            ([], ours),
        ]
    )
    lines = [
        *rng.choice(
            [[], ["My table", ""], ["My table" + separator * (len(names) - 1)], ["# energy: what we measured", "#"]]
        ),
        *header,
        *data,
    ]
    text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n", "\r"]).join(lines) + rng.choice(["", "\n"])
    suffix = rng.choice(list(PACKERS))
    Path(f"table.txt{suffix}").write_bytes(PACKERS[suffix](text.encode()))
    return {"file": f"table.txt{suffix}", "columns": told}


DEBRIS = [
    *',;|\t \n\r"#%-.0()\0\x0c\u2028',
    "",
    "nan",
    "1e999",
    "1e308",
    "1e-320",
    "---",
    "٣",
    "²",
    "\n\n",
    "a b",
    "\n# ",
]


def mangled(rng, text):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice([*DEBRIS, text[at:]]) + text[at + rng.choice([0, 0, 1, 3, 12, 200]) :]
    return text
