"""A table as LaTeX floats in 8 pt type. Nothing is scaled: what does not fit is wrapped or split. Lengths are in pt."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, pairwise, starmap, zip_longest
from statistics import median
from typing import NamedTuple

from avlive.report.printed import Column, Field, PrintedTable, end_sentence

TYPE, LEADING, GAP, ROW_GAP, RULES = 8, 9.5, 6, 2, 22
# The least that usual classes give: a column, the text of a one-column page, that of a two-column page, its height.
COLUMN, NARROW_PAGE, WIDE_PAGE, HEIGHT = 215, 345, 450, 520
LABELS_SHARE, WIDEST_FIELD = 0.6, 130
FLOATS_IN_WAITING = 12
MAX_UNBROKEN_UNIT_LENGTH = len("min a-DCF")
# Upper bounds for Computer Modern, upright or italic, which is wider than Times. Any other character gets 1.1.
EMS = {"ijl.,:;[]'!f": 0.33, " -": 0.38, "rst()I": 0.45, "cez": 0.5, "0123456789/*agoq\N{EN DASH}": 0.55}
EMS |= {"bdhknpuvxy_$JS\N{DAGGER}\N{DOUBLE DAGGER}": 0.6, "wABCDEFGHKLNOPQRTUVXYZ+@": 0.84, "m%": 0.89}
WIDTHS = {character: TYPE * ems for characters, ems in EMS.items() for character in characters}
ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "\N{DAGGER}": r"\dag{}",
    "\N{DOUBLE DAGGER}": r"\ddag{}",
    "\N{SECTION SIGN}": r"\S{}",
    "\N{EN DASH}": r"\textendash{}",
    # At the start of a line these two would be read as options of the line break before them.
    "[": "{[}",
    "*": "{*}",
}
# pdfLaTeX has these characters in math mode only.
MATH_CHARACTERS = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ≤≥≠≈∞∼"  # noqa: RUF001
MATH_COMMANDS = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon varphi chi "
    "psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega leq geq neq approx infty sim"
)
ESCAPES |= {each: f"$\\{command}$" for each, command in zip(MATH_CHARACTERS, MATH_COMMANDS.split(), strict=True)}
ESCAPES |= {"\N{MINUS SIGN}": "$-$"}
TRANSLATION = str.maketrans(ESCAPES)
MINUS = r"(?<![\w-])-(?=\d)"


class Typeset(NamedTuple):
    """A column: the lines of its header, and of each of its fields."""

    fields: list[list[str]]
    width: float


def as_latex(table: PrintedTable, corpus: str) -> str:
    """In one column if it fits there, or else across the page, with a second layout if a narrow page needs one."""
    caption = f"{table.title}. {corpus}."
    columns = [_typeset(column, WIDE_PAGE, stacked=table.stacked) for column in table.columns]
    if _total(columns) <= COLUMN and len(floats := _floats(table, caption, COLUMN)) == 1:
        lines = [*_written(table, corpus, floats, "table")]
    else:
        lines, narrow = (
            [*_written(table, corpus, _floats(table, caption, width), "table*")] for width in (WIDE_PAGE, NARROW_PAGE)
        )
        if lines != narrow:
            lines = [
                rf"\ifdim\textwidth<{WIDE_PAGE}pt % a narrow page",
                *narrow,
                r"\else % a wide page",
                *lines,
                r"\fi",
            ]
    return "\n".join([r"% Needs \usepackage{booktabs}", *lines, ""])


def _written(table: PrintedTable, corpus: str, floats: list[list[str]], kind: str) -> Iterator[str]:
    """Each float has the notes, since it may land on a page of its own."""
    for number, tabulars in enumerate(floats):
        if number and number % FLOATS_IN_WAITING == 0:
            yield r"\clearpage"
        yield rf"\begin{{{kind}}}[{'htbp' if kind == 'table' else 'tp'}]"
        yield r"\centering"
        title = f"{table.title.removesuffix('.')} (continued)" if number else table.title
        yield rf"\caption{{{_escaped(end_sentence(title))} {_escaped(corpus)}.}}"
        if not number:
            yield rf"\label{{tab:{re.sub('[^A-Za-z0-9]+', '-', table.name)}}}"
        yield rf"\smallskip\fontsize{{{TYPE}}}{{{LEADING}}}\selectfont\setlength{{\tabcolsep}}{{{GAP / 2:g}pt}}"
        yield from tabulars
        yield rf"\parbox{{\linewidth}}{{\raggedright {_escaped(' '.join(table.notes))}}}"
        yield rf"\end{{{kind}}}"


def _floats(table: PrintedTable, caption: str, width: float) -> list[list[str]]:
    """The tabulars of each float."""
    text_lines = 1.5 * len(_wrapped(caption, width / 1.25)) + len(_wrapped(" ".join(table.notes), width))
    room = max(HEIGHT - LEADING * text_lines, HEIGHT / 4)
    blocks = min((_blocks(table, width, stacked=stacked) for stacked in (table.stacked, True)), key=len)
    floats, left = list[list[str]](), 0.0
    for block in blocks:
        header, *rows = (
            [" & ".join(line) for line in zip_longest(*row, fillvalue="")]
            for row in zip(*(each.fields for each in block), strict=True)
        )
        gap, head = ROW_GAP * (median(map(len, rows)) > 1), RULES + LEADING * len(header)
        heights = [LEADING * len(row) + gap for row in rows]
        for part in _even_runs(heights, room - head):
            if (height := head + sum(heights[part])) > left:
                floats, left = [*floats, []], room
            left -= height
            lines = [
                rf"\begin{{tabular}}{{{'l' * table.labels}{'r' * (len(block) - table.labels)}}}",
                *(r"\toprule", *(rf"{line} \\" for line in header), r"\midrule"),
                *(" \\\\\n".join(row) + r" \\" + f"[{gap}pt]" * bool(gap) for row in rows[part]),
                *(r"\bottomrule", r"\end{tabular}\par\smallskip"),
            ]
            floats[-1].append("\n".join(lines))
    return floats


def _blocks(table: PrintedTable, width: float, *, stacked: bool) -> list[list[Typeset]]:
    """The columns in runs that fit ``width``, each behind the labels."""
    groups: list[list[Typeset]] = []
    for column in table.columns[table.labels :]:
        if not column.attached:
            groups.append([])
        groups[-1].append(_typeset(column, WIDEST_FIELD, stacked=stacked))
    # Labels are wrapped only where the table would otherwise be split.
    allowed = min(max(LABELS_SHARE * width, width - sum(map(_total, groups))), width - max(map(_total, groups)))
    for widest in range(2 * WIDEST_FIELD, 2 * TYPE, -10):
        labels = [_typeset(column, widest, stacked=stacked) for column in table.columns[: table.labels]]
        if _total(labels) <= allowed:
            break

    runs = _even_runs([*map(_total, groups)], width - _total(labels))
    return [[*labels, *chain(*groups[run])] for run in runs]


def _even_runs(sizes: Sequence[float], room: float) -> list[slice]:
    """As few runs as fit ``room``, as even as may be."""

    def starts(limit: float) -> list[int]:
        found, used = [0], 0.0
        for index, size in enumerate(sizes):
            if used and used + size > limit:
                found, used = [*found, index], 0
            used += size
        return found

    fewest = starts(room)
    tighter = (starts(limit) for limit in range(int(sum(sizes) / len(fewest)), int(room), 5))
    return list(starmap(slice, pairwise([*next((s for s in tighter if len(s) == len(fewest)), fewest), len(sizes)])))


def _typeset(column: Column, widest: float, *, stacked: bool) -> Typeset:
    def lines(field: Field, width: float, *, stacked: bool) -> list[str]:
        texts = [field.text, field.detail] if stacked else [f"{field.text} {field.detail}"]
        return [line for text in texts for line in _wrapped(text, width)] or [""]

    body = [lines(field, widest, stacked=stacked) for field in column.fields]
    needed = [*f"{column.header.text} {column.header.detail}".split(), *(line for field in body for line in field)]
    needed += [column.header.detail] * (len(column.header.detail) <= MAX_UNBROKEN_UNIT_LENGTH)
    width = min(max(map(_width, needed)), widest)
    header = lines(column.header, max(width, min(_width(column.header.text) / 2, widest)), stacked=True)
    fields = [
        [rf"\textit{{{_escaped(line)}}}" if field.quiet and line else _escaped(line) for line in own]
        for field, own in zip([column.header, *column.fields], [header, *body], strict=True)
    ]
    return Typeset(fields, max(width, *map(_width, header)) + GAP)


def _wrapped(text: str, width: float) -> list[str]:
    """Broken at spaces, or else at the joints of a name, or else anywhere."""

    def pieces(text: str, patterns: Sequence[str]) -> list[str]:
        if _width(text.strip()) <= width or not patterns:
            return [text]
        return [piece for part in re.split(patterns[0], text) for piece in pieces(part, patterns[1:])]

    lines = [""]
    for piece in pieces(" ".join(text.split()), ["(?<= )", "(?=[+@])", "(?<=[-_])", ""]):
        if _width((lines[-1] + piece).strip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines if line.strip()]


def _total(columns: Sequence[Typeset]) -> float:
    return sum(column.width for column in columns)


@cache
def _width(text: str) -> float:
    return sum(WIDTHS.get(character, 1.1 * TYPE) for character in re.sub(MINUS, "+", text))


def _escaped(text: str) -> str:
    escaped = " ".join(text.split()).translate(TRANSLATION)
    return re.sub("-(?=-)", "-{}", re.sub(MINUS, "$-$", escaped))  # two hyphens would make a dash
