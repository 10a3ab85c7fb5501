"""Documents of any size, and the libraries that Errand's reading of them is timed against."""

import csv
import io
import json
from collections.abc import Callable

import docx
import openpyxl
import pypdf

from feature_pages import cells, words
from harness.documents import pdf_of

READERS: dict[str, tuple[str, Callable[[io.BytesIO], object]]] = {
    "csv": ("Python's csv", lambda file: json.dumps(list(csv.reader(io.StringIO(file.read().decode()))))),
    "xlsx": ("openpyxl", lambda file: list(openpyxl.load_workbook(file, read_only=True).worksheets[0].values)),
    "docx": ("python-docx", lambda file: [paragraph.text for paragraph in docx.Document(file).paragraphs]),
    "pdf": ("pypdf", lambda file: [page.extract_text() for page in pypdf.PdfReader(file).pages]),
}


def saved(save: Callable[[io.BytesIO], object]) -> bytes:
    save(file := io.BytesIO())
    return file.getvalue()


def documents(scale: int) -> dict[str, bytes]:
    book, letter, writer = openpyxl.Workbook(), docx.Document(), pypdf.PdfWriter()
    for row in cells(2000 * scale):
        book.active.append(row)
    for number in range(200 * scale):
        letter.add_paragraph(words(number, 40))
    for page in range(5 * scale):
        lines = b"".join(b"(%s) Tj 0 -12 Td " % words(page * 50 + n, 10).encode() for n in range(50))
        writer.append(io.BytesIO(pdf_of(b"BT /F 10 Tf 20 700 Td %s ET" % lines)))
    table = "\n".join(",".join(map(str, row)) for row in cells(10_000 * scale)).encode()
    return {"csv": table, "xlsx": saved(book.save), "docx": saved(letter.save), "pdf": saved(writer.write)}
