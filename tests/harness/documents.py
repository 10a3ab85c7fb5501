"""Documents, written with no library."""

import io
import zipfile
import zlib


def pdf_of(content, form=b"", catalog=b"", page=b"", more=()):
    """One page with this content, a font `/F`, and a form `/X` that it can draw. `more` are objects from 6 on."""
    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    resources, packed = b"/Resources<</XObject<</X 5 0 R>>%s>>" % font, zlib.compress(content, 1)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R%s%s>>" % (resources, page),
        b"<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream" % (len(packed), packed),
        b"<</Subtype/Form/BBox[0 0 9 9]%s/Length %d>>stream\n%s\nendstream" % (resources, len(form), form),
        *more,
    ]
    pdf, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(pdf)
        pdf += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return pdf + table + b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, len(pdf))


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def xlsx_of(name, rows, merged=(), formats=()):
    """A cell in bytes is XML, where `s="1"` chooses the first of the `formats`."""

    def cell(place, value):
        if isinstance(value, bytes):
            return value.decode().replace("<c", f'<c r="{place}"')
        return (
            f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
            if isinstance(value, str)
            else f'<c r="{place}"><v>{value}</v></c>'
        )

    lines = "".join(
        f'<row r="{n}">'
        + "".join(cell(f"{'ABCDEF'[at]}{n}", value) for at, value in enumerate(row) if value is not None)
        + "</row>"
        for n, row in enumerate(rows, 1)
    )
    merges = "".join(f'<mergeCell ref="{area}"/>' for area in merged)
    codes = "".join(f'<numFmt numFmtId="{at}" formatCode="{code}"/>' for at, code in enumerate(formats, 164))
    looks = "".join(f'<xf numFmtId="{at}"/>' for at in [0, *range(164, 164 + len(formats))])
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="' + kinds + '/{}" Target="{}"/></Relationships>'
    return zipped(
        {
            "_rels/.rels": link.format("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets><sheet name="{name}" sheetId="1" r:id="a"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": link.format("worksheet", "worksheets/1.xml"),
            "xl/styles.xml": f"<styleSheet><numFmts>{codes}</numFmts><cellXfs>{looks}</cellXfs></styleSheet>",
            "xl/worksheets/1.xml": f"<worksheet><sheetData>{lines}</sheetData><mergeCells>{merges}</mergeCells></worksheet>",
        }
    )


def docx_of(heading, text, rows):
    """A cell of None is merged with the one above it, and one in bytes is XML."""

    def paragraph(words, style=""):
        return f"<w:p>{style}<w:r><w:t>{words}</w:t></w:r></w:p>"

    def cell(words):
        if isinstance(words, bytes):
            return f"<w:tc><w:p>{words.decode()}</w:p></w:tc>"
        return f"<w:tc>{'<w:tcPr><w:vMerge/></w:tcPr><w:p/>' if words is None else paragraph(words)}</w:tc>"

    table = "".join("<w:tr>" + "".join(map(cell, row)) + "</w:tr>" for row in rows)
    body = paragraph(heading, '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>') + paragraph(text) + f"<w:tbl>{table}</w:tbl>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return zipped({"word/document.xml": f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'})
