"""How QuickStatements divides a batch, as its versions 2 and 3 each do it."""

import re


def commands(batch):
    """Each as its id, its language and its caption. Both versions must find the same."""
    batch = batch.strip()  # as a person may paste it
    second = batch if "\n" in batch else batch.replace("||", "\n")
    quoted = r'("(?:"")?)(?:\\.|[^\\])*?\1|/\*.*?\*/'
    hidden = re.sub(quoted, lambda found: "x" * len(found[0]), batch, flags=re.S)
    assert "|" not in hidden and [hidden.count(c) for c in "\t\n"] == [
        batch.count(c) for c in "\t\n"
    ]
    found = [re.fullmatch(r'(M\d+)\tL([a-z-]+)\t"([^\t]+)"', line) for line in second.split("\n")]
    assert all(found), batch
    return [one.groups() for one in found]
