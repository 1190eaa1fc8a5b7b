"""Reading the user's table of photo, plot, block, treatment and coordinates, as CSV or xlsx."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator

from weedlens.errors import WeedlensError
from weedlens.survey.records import TrialRow

MAX_BYTES = 5_000_000
MAX_ROWS = 50_000
MAX_COLUMNS = 100

# Headers are compared without case, punctuation, a unit in brackets, or an ending such as "no" or "name".
_HEADERS = {
    "photo": ("photo", "image", "picture", "file", "photofile", "imagefile"),
    "plot": ("plot",),
    "block": ("block", "rep", "replicate", "replication"),
    "treatment": ("treatment", "trt"),
    "latitude": ("latitude", "lat", "gpslatitude"),
    "longitude": ("longitude", "lon", "long", "lng", "gpslongitude"),
}
_NUMBER = r"(\d+(?:\.\d*)?(?:E[-+]\d\d?)?|\.\d+)"
_DEGREES = re.compile(
    rf"([NSEW]?) ?([-+]?) ?{_NUMBER} ?"
    rf"(?:° ?(?:{_NUMBER} ?['′’] ?(?:{_NUMBER} ?(?:\"|′′|''|”))?)?)? ?([NSEW]?)"
)
_BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
_NO_PHOTO = re.compile(r"|-|\(.*\)|\[.*\]|(grand )?total:?|sum|mean|average")  # a row of units or totals

Lines = list[tuple[int, list[str]]]


def read_trial_table(data: bytes, name: str) -> list[TrialRow]:
    if len(data) > MAX_BYTES:
        raise WeedlensError(f"{name} is over {MAX_BYTES // 10**6} MB; keep only the trial's own columns.")
    for lines in _sheets(data, name) if data.startswith(b"PK\3\4") else _readings(data, name):
        for place, (_, header) in enumerate(lines):
            if columns := _columns(header, name):
                body = [line for line in lines[place + 1 :] if any(line[1]) and line[1] != header]
                return _consistent(
                    [_row(number, cells, columns, header, name) for number, cells in body], name
                )
    raise WeedlensError(
        f"{name} has no header row with photo and either plot and treatment, or latitude and longitude."
    )


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _readings(data: bytes, name: str) -> Iterator[Lines]:
    """The text split at each separator in turn; the header tells which is right."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise WeedlensError(f"{name} is not UTF-8 text; save it as CSV UTF-8, or as xlsx.") from None
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            yield [(reader.line_num, [_text(cell) for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise WeedlensError(f"{name}, line {reader.line_num}, cannot be read: {error}.") from None


def _sheets(data: bytes, name: str) -> Iterator[Lines]:
    from openpyxl import load_workbook

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        book = load_workbook(io.BytesIO(data), data_only=True) if unpacked <= 6 * MAX_BYTES else None
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise.
        raise WeedlensError(
            f"{name} is not an xlsx workbook, or is damaged; save it again as xlsx."
        ) from None
    if book is None:
        raise WeedlensError(f"{name} holds too much; copy the trial's own columns to a new workbook.")
    for sheet in sorted(
        book.worksheets, key=lambda sheet: (sheet is not book.active, sheet.sheet_state != "visible")
    ):
        limits = {
            "max_row": min(sheet.max_row, MAX_ROWS + 100),
            "max_col": min(sheet.max_column, MAX_COLUMNS),
        }
        grid = [[_text(value) for value in row] for row in sheet.iter_rows(values_only=True, **limits)]
        for merged in sheet.merged_cells.ranges:  # A treatment written once beside all its photos.
            if merged.min_col <= MAX_COLUMNS:
                for cells in grid[merged.min_row : merged.max_row]:
                    cells[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
        yield list(enumerate(grid, 1))


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.10f}".rstrip("0").rstrip(".")
    return "" if value is None else " ".join(str(value).replace("\u200b", "").split())


def _columns(header: list[str], name: str) -> dict[str, int]:
    """Where each known column is, or nothing if this is not the header."""
    plain = [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", folded(cell)) for cell in header]
    words = [re.sub(r"s?(name|id|no|nr|number)?$", "", cell) for cell in plain]
    places = {
        column: [i for i, word in enumerate(words) if word in known] for column, known in _HEADERS.items()
    }
    if not places["photo"] or sum(map(bool, places.values())) < 2:
        return {}
    for column, found in places.items():
        best = [i for i in found if plain[i] == column] or [i for i in found if plain[i].endswith("name")]
        if len(best or found) > 1:
            twins = " and ".join(header[i] for i in best or found)
            raise WeedlensError(f"{name} has two columns for the {column}, {twins}; rename one.")
        places[column] = best or found
    return {column: found[0] for column, found in places.items() if found}


def _row(number: int, cells: list[str], columns: dict[str, int], header: list[str], name: str) -> TrialRow:
    where = f"{name}, line {number}"
    if any(cells[len(header) :]):
        raise WeedlensError(
            f"{where} has more cells than the header; put a value that holds a comma in quotes."
        )
    stated = {column: cells[place] if place < len(cells) else "" for column, place in columns.items()}
    if _NO_PHOTO.fullmatch(folded(stated["photo"])):
        return TrialRow(line=number, photo=stated["photo"])  # It will be listed as fitting no photo.
    latitude = _degrees(stated.get("latitude", ""), "latitude", 90, "NS", where)
    longitude = _degrees(stated.get("longitude", ""), "longitude", 180, "EW", where)
    if (latitude is None) != (longitude is None):
        raise WeedlensError(f"{where} has only one of latitude and longitude; give both or neither.")
    plot, block = (re.sub(r"^(\d+)[.,]0$", r"\1", stated.get(column, "")) for column in ("plot", "block"))
    treatment = stated.get("treatment", "")
    if "plot" not in columns and block and treatment:  # A block holds each treatment once.
        plot = treatment
    if treatment and not plot:
        raise WeedlensError(f"{where} has a treatment but no plot; name the plot on every row.")
    return TrialRow(
        line=number,
        photo=stated["photo"],
        plot=plot,
        block=block,
        treatment=treatment,
        latitude=latitude,
        longitude=longitude,
    )


def _degrees(text: str, column: str, limit: int, sides: str, where: str) -> float | None:
    """Degrees have no thousands, so a comma can only be the decimal mark."""
    if text.casefold() in _BLANKS:
        return None
    if parts := _DEGREES.fullmatch(
        folded(text.replace("º", "°")).upper().replace(",", ".").replace("−", "-")
    ):
        before, sign, degrees, minutes, seconds, after = parts.groups()
        value = float(degrees) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
        if (side := before + after) in ("", *sides) and value <= limit:
            return -value if sign == "-" or side == sides[1] else value
    raise WeedlensError(f"{where}: {text!r} is not a {column}; give degrees from −{limit} to {limit}.")


def _consistent(rows: list[TrialRow], name: str) -> list[TrialRow]:
    """One spelling for each name, and one treatment for each plot."""
    if not 0 < len(rows) <= MAX_ROWS:
        raise WeedlensError(f"{name} has {len(rows):,} rows under its header; it may have 1 to {MAX_ROWS:,}.")
    for column in ("plot", "block", "treatment"):
        first = {folded(getattr(row, column)): getattr(row, column) for row in reversed(rows)}
        rows = [row.model_copy(update={column: first[folded(getattr(row, column))]}) for row in rows]
    in_plots = [row for row in rows if row.plot]
    for column in ("block", "treatment"):
        lacking = [row for row in in_plots if not getattr(row, column)]
        if 0 < len(lacking) < len(in_plots):
            raise WeedlensError(f"{name}, line {lacking[0].line} has no {column}; name it on every row.")
    plots: dict[tuple[str, str], TrialRow] = {}
    for row in in_plots:
        if (other := plots.setdefault((row.block, row.plot), row)).treatment != row.treatment:
            raise WeedlensError(
                f"{name}: plot {row.plot} is {other.treatment} on line {other.line} but {row.treatment} on "
                f"line {row.line}; correct one, or give each plot its own name."
            )
    return rows
