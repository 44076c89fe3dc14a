"""Tables that are too wide or too long for a page."""

import re

from avlive.report.latex import as_latex
from avlive.report.printed import Field, PrintedTable, column


def made_up(names, n_columns, header="attack"):
    columns = [column("System", names)]
    for across in range(n_columns):
        fields = (Field(f"{down}.{across:02}*", "[100.0, 100.0]") for down in range(len(names)))
        columns += [column(f"{header}-{across}", fields, "EER %"), column("dim.", ["14"] * len(names), attached=True)]
    return PrintedTable("t", "", "A title", columns, ["A note that every float needs. " * 20])


def test_a_wide_and_long_table_is_split_and_loses_nothing(tmp_path, assert_legible):
    names = [f"system-{number}" for number in range(30)]
    source = as_latex(made_up(names, 14), "corpus")
    for layout in source.split(r"\else"):
        assert sorted(re.findall(r"\d+\.\d\d(?=\{\*\})", layout)) == sorted(
            f"{down}.{across:02}" for down in range(30) for across in range(14)
        )
        assert layout.count(r"\begin{table*}") == layout.count(r"\raggedright A note") > 1
        assert layout.count(r"\label") == 1
        for header in re.findall(r"\\toprule\n(.*)", layout):
            assert re.fullmatch(r"System( & attack-\d+ & dim\.){2,5} \\\\", header)
    (tmp_path / "t.tex").write_text(source)
    assert_legible([tmp_path / "t.tex"])


def test_long_names_are_wrapped(tmp_path, assert_legible):
    table = made_up(["W" * 90, "mfcc+eigenlip+cca" * 6, "a_b & c " * 12], 3, header="Mm" * 40)
    (tmp_path / "t.tex").write_text(source := as_latex(table, "corpus"))
    assert source.count("W") % 90 == 0
    assert_legible([tmp_path / "t.tex"])


def test_a_small_table_stays_in_its_column():
    assert re.findall(r"\\begin\{(table.?)\}", as_latex(made_up(["one", "two"], 1), "corpus")) == ["table"]
