"""Finds a value that ends the string, name or comment it is in, as the editor does."""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .batches import Region, regions
from .dynamic import dynamic_sql
from .seams import broken_seam


class Kind(NamedTuple):
    opener: str
    closer: str  # The one that is escaped by doubling it, if there is one.
    delimiters: re.Pattern[str]
    tags: str  # Printable, so that `repr` keeps them.
    problem: str


class Delimiter(NamedTuple):
    start: int
    end: int


class Suspect(NamedTuple):
    """A text with a delimiter in it."""

    source: str
    value: str


KINDS = [
    Kind(
        "'",
        "'",
        re.compile("'+"),
        "\u2bc0\u2bc1",
        "a quote ('), which would end the string literal that it is written into. "
        "Write it with | sql, which adds the delimiters and escapes what is inside.",
    ),
    Kind(
        "[",
        "]",
        re.compile(r"\[+|\]+"),
        "\u2bc2\u2bc3",
        "a bracket (]), which would end the bracketed name that it is written into. "
        "Write it with | ident, which adds the delimiters and escapes what is inside.",
    ),
    Kind(
        '"',
        '"',
        re.compile('"+'),
        "\u2bc4\u2bc5",
        'a double quote ("), which would end the quoted name that it is written into. '
        "Write it with | ident, which adds the delimiters and escapes what is inside.",
    ),
    Kind(
        "--",
        "",
        re.compile(r"--|(?<![\r\n])[\r\n]+(?![\r\n]|[ \t\r\n]*\Z)"),
        "\u2bc6\u2bc7",
        "a line break, which would end the comment that it is written into. "
        "Take it out of the comment, or write it with | tojson.",
    ),
    Kind(
        "/*",
        "",
        re.compile(r"/\*|\*/"),
        "\u2bc8\u2bc9",
        "/* or */, which would move the end of the comment that it is written into. "
        "Take it out of the comment.",
    ),
]
TAG = re.compile("[\u2bc0-\u2bc9]")
IN_DYNAMIC_SQL = (
    "That is inside dynamic SQL, where it must be escaped once more: add "
    """| replace("'", "''") after that filter, or pass it as a parameter of """
    "sp_executesql."
)
IN_PARAMETERS = "In a value of 'parameters', which is quoted for you, leave out | sql."
# Each level of dynamic SQL doubles the quotes, so nobody writes more.
LEVELS = 4


def has_delimiter(text: str) -> bool:
    return any(kind.delimiters.search(text) for kind in KINDS)


def with_tags(text: str) -> str:
    text = TAG.sub("", text)
    for kind in KINDS:
        text = kind.delimiters.sub(rf"{kind.tags[0]}\g<0>{kind.tags[1]}", text)
    return text


def json_in(text: str) -> Any:
    """None unless it is a list, a mapping or a string."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("[", "{", '"') else None
    except (ValueError, RecursionError):
        return None


def break_out(
    sql: str,
    suspects: Sequence[Suspect],
    render_tagged: Callable[[], str],
    has_parameters: bool = False,
) -> str | None:
    """Why the SQL must not be sent; None if it may be.

    `render_tagged` renders it again with tags around the delimiters in its values,
    which shows where a delimiter of the SQL came from a value.
    """
    if not suspects:
        return None
    levels = zip(levels_of(sql), levels_of(render_tagged()))
    for level, (scripts, tagged) in enumerate(levels):
        verdicts: dict[str, int | None] = {}
        for script in tagged:
            add_verdicts(verdicts, script)
        for script in scripts:
            if found := first_breach(script, suspects, verdicts):
                offset, problem = found
                problem += f" {IN_DYNAMIC_SQL}" if level else ""
                problem += f" {IN_PARAMETERS}" if level and has_parameters else ""
                return f"{problem} {place_in(script, offset, level)}"
    return None


def at_seams(tagged: str) -> str | None:
    """The same, for SQL whose values were printed `with_seams`."""
    for level, scripts in enumerate(levels_of(tagged)):
        for script in scripts:
            if found := broken_seam(script):
                return f"{found[1]} {place_in(script, found[0], level)}"
    return None


def levels_of(sql: str) -> list[list[str]]:
    """The script, then the dynamic SQL that it runs, then what that runs."""
    levels = [[sql]]
    while len(levels) < LEVELS:
        levels.append([inner for it in levels[-1] for inner in dynamic_sql(it)])
    return levels


def place_in(sql: str, offset: int, level: int) -> str:
    line = sql.count("\n", 0, offset) + 1
    return f"(line {line} of the {'dynamic SQL' if level else 'SQL'})"


def first_breach(
    sql: str, suspects: Sequence[Suspect], verdicts: dict[str, int | None]
) -> tuple[int, str] | None:
    searched: dict[tuple[Kind, bool], list[Delimiter]] = {}

    def search(region: Region, only_json: bool) -> int | None:
        kind = kind_of(region)
        if (kind, only_json) not in searched:
            values = [it for _, it in suspects if not only_json or json_in(it)]
            searched[kind, only_json] = found_by_search(sql, kind, values)
        return breach(sql, region, searched[kind, only_json])

    for region in regions(sql):
        # A region is unknown where the tags changed what the template does.
        at = verdicts.get(region.text)
        if at is None:
            at = search(region, only_json=region.text in verdicts)
        if at is not None:
            kind, offset = kind_of(region), region.start + at
            source = source_at(sql, offset, kind, suspects)
            return offset, f"{source} holds {kind.problem}"
    return None


def kind_of(region: Region) -> Kind:
    return next(kind for kind in KINDS if region.text.startswith(kind.opener))


def add_verdicts(verdicts: dict[str, int | None], tagged: str) -> None:
    """The `breach` of each region, by its text."""
    sql = TAG.sub("", tagged)
    delimiters: dict[Kind, list[Delimiter]] = {kind: [] for kind in KINDS}
    opened: dict[Kind, int] = {}
    for removed, tag in enumerate(TAG.finditer(tagged)):
        kind = next(it for it in KINDS if tag[0] in it.tags)
        if tag[0] == kind.tags[0]:
            opened[kind] = tag.start() - removed
        elif kind in opened:
            delimiters[kind].append(Delimiter(opened.pop(kind), tag.start() - removed))
    for region in regions(sql):
        if verdicts.get(region.text) is None:
            verdicts[region.text] = breach(sql, region, delimiters[kind_of(region)])


def breach(sql: str, region: Region, delimiters: list[Delimiter]) -> int | None:
    """Where in the region a value's delimiter breaks it."""
    kind, end = kind_of(region), region.start + len(region.text)
    first = bisect_left(delimiters, (region.start,))
    inside = delimiters[first : bisect_left(delimiters, (end + (kind.opener == "--"),))]
    depth = 0
    for start, stop in inside:
        text = sql[start:stop]
        # The value opened it too, so it is a piece of SQL.
        if start == region.start:
            return None
        depth += text.count("/*") - text.count("*/") if kind.opener == "/*" else 0
        if kind.closer:
            is_breach = text.count(kind.closer) % 2 == 1
        else:
            is_breach = start == end and not text.strip(" \t\r\n")
        if is_breach or depth < 0:
            return start - region.start
    return inside[0].start - region.start if depth else None


def found_by_search(sql: str, kind: Kind, values: list[str]) -> list[Delimiter]:
    """The delimiters of the values that stand in the SQL whole, and not escaped."""
    if not values:
        return []
    found, text = set(), folded(sql)
    insides = insides_of(text)
    for value in map(folded, values):
        own = [it.span() for it in kind.delimiters.finditer(value)]
        # Delimiters alone can't be told from the template's.
        if not own or not re.search("[a-z0-9\x80-\U0010ffff]", value):
            continue
        escaped = value.replace(kind.closer, kind.closer * 2)
        marked = insides
        if escaped != value:
            marked = insides.replace(escaped, "\0" * len(escaped))
        at = text.find(value)
        while at >= 0:
            if marked[at] != "\0":
                found.update({Delimiter(at + start, at + end) for start, end in own})
            at = text.find(value, at + len(value))
    return sorted(found)


def insides_of(sql: str) -> str:
    """Blank but for what stands between the first and last character of each region."""
    parts, done = [], 0
    for start, text, _ in regions(sql):
        parts += [" " * (start + 1 - done), text[1:-1]]
        done = start + 1 + len(text[1:-1])
    return "".join(parts).ljust(len(sql))


def source_at(sql: str, offset: int, kind: Kind, suspects: Sequence[Suspect]) -> str:
    able = [it for it in suspects if kind.delimiters.search(it.value)]
    for source, value in able:
        around = sql[max(offset + 1 - len(value), 0) : offset + len(value)]
        if folded(value) in folded(around):
            return source
    sources = {source for source, _ in able}
    return sources.pop() if len(sources) == 1 else "A value"


def folded(text: str) -> str:
    """In lower case, as far as that keeps every offset."""
    return re.sub("[A-Z]+", lambda letters: letters[0].lower(), text)
