"""Cells whose stored value is not what they show, and sheets that are mostly empty."""

import io
import re
import tracemalloc
import zipfile
from datetime import time, timedelta

import openpyxl
import pytest

import graphplan as gp

HEADER = ["from", "to", "cost"]


def costs(model):
    return sorted(gp.to_graph(model).edges(data="cost"))


def xlsx(*rows, **cells):
    """A cell may be a value with its number format."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row, values in enumerate(rows, 1):
        for column, given in enumerate(values, 1):
            value, form = given if isinstance(given, tuple) else (given, "General")
            book.active.cell(row, column, value).number_format = form
    for place, value in cells.items():
        book.active[place] = value
    book.save(file)
    return file.getvalue()


def edited(data, pattern, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as archive:
        for name in old.namelist():
            archive.writestr(name, re.sub(pattern, new, old.read(name)))
    return file.getvalue()


def ods(*rows):
    def cell(text):
        return (
            text if "<" in text else f"<table:table-cell><text:p>{text}</text:p></table:table-cell>"
        )

    body = "".join(
        row
        if isinstance(row, str)
        else f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in rows
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", f"<all {spaces}><table:table>{body}</table:table></all>")
    return file.getvalue()


@pytest.mark.parametrize("header", ["probability", "probability (%)"])
@pytest.mark.parametrize("share", [0.8, 0.12345, 0.07])
def test_a_percentage_is_divided_once(read, header, share):
    names, shares = ["state", "action", "next_state", header, "reward"], [share, 1 - share]
    rows = [["a", "go", to, (p, "0%"), 1] for to, p in zip("ab", shares, strict=True)]
    assert read("a.xlsx", xlsx(names, *rows)).probability.tolist() == pytest.approx(shares)
    cell = '<table:table-cell office:value-type="percentage" office:value="{}"/>'
    rows = [["a", "go", to, cell.format(p), "1"] for to, p in zip("ab", shares, strict=True)]
    assert read("a.ods", ods(names, *rows)).probability.tolist() == pytest.approx(shares)


@pytest.mark.parametrize(
    ("cell", "cost"),
    [
        ((time(1, 20), "h:mm"), 80),
        ((time(1, 20), "h:mm:ss"), 4800),
        ((time(0, 1, 20), "mm:ss"), 80),
        ((timedelta(hours=25, minutes=5), "[h]:mm"), 1505),
    ],
)
def test_a_time_means_what_it_shows(read, refusal, cell, cost):
    assert costs(read("a.xlsx", xlsx(HEADER, ["a", "b", cell]))) == [("a", "b", cost)]
    assert "line 2, column 3" in refusal("a.xlsx", xlsx(HEADER, ["a", "b", cell], ["a", "c", 45]))


@pytest.mark.parametrize(
    "rows",
    [
        [[None, "a", "b"], ["a", 0, "=1+1"], ["b", 1, 0]],
        [HEADER, ["a", "b", "=1+1"]],
        [["cost", "from", "to"], [2, "a", "=B2"]],
    ],
)
def test_a_formula_without_its_value_is_refused(refusal, rows):
    message = "line 2, column 3: .* a formula that was never calculated"
    assert re.search(message, refusal("a.xlsx", xlsx(*rows)))
    as_by_xlsxwriter = edited(xlsx(*rows), rb"</f><v ?/>|</f><v></v>", b"</f><v>0</v>")
    assert re.search(message, refusal("a.xlsx", as_by_xlsxwriter))


@pytest.mark.parametrize("value", [0, 2])
def test_a_formula_counts_by_its_stored_value_and_only_where_it_is_used(read, value):
    data = xlsx(HEADER, ["a", "b", "=1+1"])
    data = edited(data, rb"</f><v ?/>|</f><v></v>", b"</f><v>%d</v>" % value)
    assert costs(read("a.xlsx", edited(data, b'fullCalcOnLoad="1"', b""))) == [("a", "b", value)]
    assert costs(read("a.xlsx", xlsx([*HEADER, "note"], ["a", "b", 2, "=C2"]))) == [("a", "b", 2)]


@pytest.mark.parametrize(
    ("attributes", "shown"),
    [
        ('table:formula="of:=1/0" office:value-type="float" office:value="0"', "#DIV/0!"),
        ('office:value-type="date" office:date-value="2024-01-02"', "1/2"),
        ('table:formula="of:=1+1"', ""),
    ],
)
def test_an_open_document_cell_that_is_no_number_is_refused(refusal, attributes, shown):
    text = shown and f"<text:p>{shown}</text:p>"
    cell = f"<table:table-cell {attributes}>{text}</table:table-cell>"
    assert "line 2, column 3" in refusal("a.ods", ods(HEADER, ["a", "b", cell]))


def test_a_far_cell_takes_no_memory(read, refusal):
    rows = HEADER, ["a", "b", "1"]
    far = (
        '<table:table-row table:number-rows-repeated="1048570">'
        '<table:table-cell table:number-columns-repeated="16384">{}</table:table-cell>'
        "</table:table-row>"
    )
    read("a.xlsx", xlsx(*rows))  # What it imports is not to be counted.
    tracemalloc.start()
    try:
        assert costs(read("a.xlsx", xlsx(*rows, XFD1048576=" "))) == [("a", "b", 1)]
        assert "1,000 columns" in refusal("a.xlsx", xlsx(*rows, XFD1048576="x"), gp.LimitError)
        long = xlsx(HEADER, *[rows[1]] * 60, XFD1048576="x")
        assert "line 1048576, column 16384" in refusal("a.xlsx", long)
        assert costs(read("a.ods", ods(*rows, far.format("")))) == [("a", "b", 1)]
        assert "cells" in refusal(
            "a.ods", ods(*rows, far.format("<text:p>x</text:p>")), gp.LimitError
        )
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
