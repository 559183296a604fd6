"""Files that heldout does not read, known by their first bytes so that the error can name them."""

import re

from heldout.core.errors import InputError

SIGNATURE_SIZE = 64  # bytes

_EXPORT = "Export its table as CSV or Parquet"
_NO_TABLE = "Name a CSV, JSON Lines, Parquet, Arrow or xlsx file"
_KINDS = (
    (
        rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
        "a Stata data set",
        "Save it as CSV with `export delimited`, or read it with `pandas.read_stata`",
    ),
    (
        rb"\$FL[23]@",
        "an SPSS data set",
        "Save it as CSV from SPSS, or read it with `pandas.read_spss`",
    ),
    (
        rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
        "a SAS data set",
        "Save it as CSV with `proc export`, or read it with `pandas.read_sas`",
    ),
    (rb"RD[AXB][23]\n[AXB]\n|X\n\0\0\0", "an R data file", "Save it from R with `write.csv`"),
    (rb"SQLite format 3\0", "an SQLite database", _EXPORT),
    (rb"\x89HDF", "an HDF5 file", _EXPORT),
    (rb"\x93NUMPY", "a NumPy array", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"%PDF-", "a PDF document", _EXPORT),
    (rb"(?i:<(\?xml|!doctype html|html|svg)[\s>])", "XML or a web page", _EXPORT),
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}|\0...ftyp(hei|avi)",
        "an image",
        _NO_TABLE,
    ),
    (
        rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
        "a bzip2, xz, Zstandard, 7z or RAR archive",
        "Unpack it, or export its table as CSV or Parquet",
    ),
)


def refuse_foreign(start: bytes) -> None:
    for signature, kind, fix in _KINDS:
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"The file is {kind}, which heldout does not read. {fix}.")
