"""The ways in which people save a table. Each takes a DataFrame of text, and returns bytes."""

import csv
import gzip
import io
import re
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from examples import as_text

NUMBER, TIME = re.compile(r"0|[1-9]\d*"), re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")


def excel_text(frame, separator):
    return frame.to_csv(sep=separator, index=False, lineterminator="\r\n")


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def typed(cell):
    """What a spreadsheet makes of a cell."""
    if TIME.fullmatch(cell):
        return pd.Timestamp(cell).to_pydatetime()
    return int(cell) if NUMBER.fullmatch(cell) else cell or None


def workbook(**sheets):
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([typed(cell) for cell in row])
    book.save(data)
    return data.getvalue()


def rows_of(frame):
    return [list(frame), *frame.to_numpy().tolist()]


def numbered(names):
    """As pandas and R tell repeated names apart."""
    return [f"{n}.{k}" if (k := names[:at].count(n)) else n for at, n in enumerate(names)]


def parquet(frame):
    columns = []
    for cells in frame.to_numpy().T:
        values = [typed(cell) for cell in cells]
        one_type = len({type(value) for value in values if value is not None}) == 1
        columns.append(pa.array(values if one_type else list(cells)))
    data = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns, names=numbered(list(frame))), data)
    return data.getvalue()


def from_r(frame, separator, corner, quote):
    """write.table and write.csv: dotted names, row names, quoted text and NA."""

    def cell(text):
        plain = NUMBER.fullmatch(text) or not text
        return (text or "NA") if plain else '"' + text.replace('"', quote) + '"'

    names = numbered([re.sub(r"\W", ".", name) for name in frame])
    lines = [corner + [f'"{name}"' for name in names]]
    lines += [[f'"{at}"', *map(cell, row)] for at, row in enumerate(frame.to_numpy(), 1)]
    return "".join(separator.join(line) + "\n" for line in lines).encode()


def with_blank_rows(frame):
    lines, tabs = as_text(frame).splitlines(True), "\t" * (frame.shape[1] - 1) + "\n"
    return "".join(["\n", *lines[:3], "\n", tabs, *lines[3:], tabs * 300, "\n"]).encode()


def with_dates(spelling):
    def respell(cell):
        return spelling(pd.Timestamp(cell)) if TIME.fullmatch(cell) else cell

    return lambda frame: as_text(frame.map(respell)).encode()


def shuffled_columns(frame):
    return frame.sample(frac=1, axis=1, random_state=0)


def other_case(frame):
    shouted = {word: word.upper() for word in ("correct", "incorrect", "hint")}
    swapped = shouted | {upper: lower.title() for lower, upper in shouted.items()}
    return frame.replace(swapped).rename(columns=lambda name: re.sub(r"^[^(]+", lower, name))


def lower(match):
    return match[0].lower()


ANY_TABLE = {
    "commas": lambda f: excel_text(f, ",").encode(),
    "semicolons": lambda f: excel_text(f, ";").encode(),
    "Excel's tabs": lambda f: excel_text(f, "\t").encode(),
    "all quoted": lambda f: f.to_csv(index=False, quoting=csv.QUOTE_ALL).encode(),
    "BOM": lambda f: excel_text(f, ",").encode("utf-8-sig"),
    "Unicode text": lambda f: excel_text(f, "\t").encode("utf-16"),
    "Windows": lambda f: excel_text(f, ";").encode("cp1252"),
    "CRLF": lambda f: as_text(f).replace("\n", "\r\n").encode(),
    "bare CR": lambda f: as_text(f).replace("\n", "\r").encode(),
    "no last line break": lambda f: as_text(f)[:-1].encode(),
    "zip": lambda f: zipped({"README.txt": "Terms of use", "ds1_export.txt": as_text(f)}),
    "gzip": lambda f: gzip.compress(as_text(f).encode()),
    "xlsx": lambda f: workbook(Data=rows_of(f)),
    "xlsx with a title": lambda f: workbook(Data=[["Spring term"], [], *rows_of(f)], Empty=[]),
    "Parquet": parquet,
    "R's write.table": lambda f: from_r(f, "\t", [], '\\"'),
    "R's write.csv": lambda f: from_r(f, ",", ['""'], '""'),
    "pandas' index": lambda f: f.set_axis(numbered(list(f)), axis=1).to_csv().encode(),
    "dots for blanks": lambda f: as_text(f.replace("", ".")).encode(),
    "blank rows": with_blank_rows,
    "title": lambda f: ("Geometry, spring term\n\n" + as_text(f)).encode(),
    "padded title": lambda f: (
        "Export" + "," * (f.shape[1] - 1) + "\r\n" + excel_text(f, ",")
    ).encode(),
    "letter case": lambda f: as_text(other_case(f)).encode(),
}
EXPORTS_ONLY = {
    "column order": lambda f: as_text(shuffled_columns(f)).encode(),
    "two exports joined": lambda f: (as_text(f[:50]) + as_text(f[50:])).encode(),
    "US dates": with_dates(lambda t: f"{t.month}/{t.day}/{t.year} {t:%I:%M:%S %p}"),
    "German dates": with_dates(lambda t: f"{t:%d.%m.%Y %H:%M:%S}"),
    "named months": with_dates(lambda t: f"{t:%d-%b-%y %H:%M:%S}"),
    "ISO dates": with_dates(lambda t: f"{t:%Y-%m-%dT%H:%M:%SZ}"),
    "serial dates": with_dates(
        lambda t: str((t - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D"))
    ),
}
