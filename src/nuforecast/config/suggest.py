"""What the user may have meant."""

import difflib
import re
from collections.abc import Iterable

_MOST_LISTED = 30
_UNIT = re.compile(r"_(k?m|[gm]w|[kmg]ev|ev2|deg|k?ton)$")
_INDICES = re.compile(r"(dm|delta_?m|2_?theta|theta)_?(?:2_|sq_?)?(\d[\dl]|ee|mumu)")


def _may_mean(word: str, name: str) -> bool:
    """A shared unit is no likeness, and Δm² or θ with other indices is another quantity."""
    word, name = _UNIT.sub("", word), _UNIT.sub("", name)
    ours, theirs = (
        _INDICES.search(text.replace("sin2_theta", "theta").replace("sin2theta", "theta")) for text in (name, word)
    )
    if ours and theirs and (ours[1][0], sorted(ours[2])) != (theirs[1][0], sorted(theirs[2])):
        return False
    return (len(word) > 2 and word in name) or name in word or difflib.SequenceMatcher(None, word, name).ratio() >= 0.6


def suggestion(word: str, valid: Iterable[str]) -> str:
    """The nearest of the valid names, if it may mean the same, and the list of them."""
    names = {str(name).lower(): str(name) for name in valid}
    near = difflib.get_close_matches(word.lower(), names, n=10, cutoff=0.4)
    nearest = next((name for name in near if _may_mean(word.lower(), name)), None)
    listed = ", ".join(list(names.values())[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")
    return (f"Did you mean '{names[nearest]}'? " if nearest else "") + f"Allowed: {listed or 'none'}"
