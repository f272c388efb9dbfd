"""Dates and times as people write them. A time with a zone is moved to UTC."""

import re
from datetime import date

import polars as pl

from mlstudio.core.tasks import checkpoint
from mlstudio.data.spellings import TwoReadings, in_slices

MOMENT = pl.Datetime("us")

_MONTH_NAMES = (
    "jan january januar janv janvier ene enero gen gennaio janeiro januari",
    "feb february februar févr février febrero febbraio fev fevereiro februari",
    "mar march mär märz mrz mars marzo março mrt maart",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio maio mei",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre out outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
_MONTHS = {name: str(n) for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_DAY, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<y>\d{4}|\d\d)"
_NAME = r"(?P<m>[a-zäçéû]{3,10})\.?"
_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<y>\d{4})(?:[-/.]|\. | ?[年년] ?)(?P<m>\d\d?)"
        r"(?:[-/.]|\. | ?[月월] ?)(?P<d>\d\d?)[日号일.]?",
        r"(?P<y>\d{4})(?:[-/](?=\d\d)|年)(?P<m>\d\d?)月?",
        rf"(?P<a>\d\d?)(?P<mark>[-/])(?P<b>\d\d?)(?P=mark){_YEAR}",
        r"(?P<a>\d\d?)\. ?(?P<b>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<a>\d\d)\.(?P<b>\d\d)\.(?P<y>\d\d)",  # Shorter ones are version numbers.
        rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}",
        rf"(?P<y>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
        rf"{_NAME}[-/ ](?P<y>\d{{4}})",
        rf"{_NAME}-(?P<y>\d\d)",  # Excel's Jan-24; it writes a day as 24-Jan.
    )
]
_COMPACT = re.compile(r"(?P<y>[12]\d{3})(?:(?P<m>\d\d)(?P<d>\d\d)?)?")
_ZONE_HOURS = {
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"cet": 1, "cest": 2, "eet": 2, "eest": 3, "z": 0, "utc": 0, "gmt": 0},
}
_AFTERNOON = {"a": 0, "p": 12, "上午": 0, "下午": 12, "오전": 0, "오후": 12}
_PARTS = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?(?P<day>.{4,30}?)"
    r"(?:(?:t|,? +)(?:(?P<half_before>[上下]午|오[전후]) ?)?"
    r"(?P<hour>[01]?[0-9]|2[0-4]):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9](?:[.,][0-9]+)?))?\s?(?:(?P<half>[ap])\.?m\.?)?"
    rf" ?(?P<zone>{'|'.join(_ZONE_HOURS)})?"
    r"(?:(?P<sign>[-+])(?P<zone_hour>[01]?[0-9]):?(?P<zone_minute>[0-9]{2})?)?)?$"
)
_ISO_BY_LENGTH = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}


def is_date(cell: str) -> bool:
    parts = re.match(_PARTS, cell.lower())
    return parts is not None and any(_days(parts["day"]))


def read_dates(text: pl.Series, *, compact: bool = False) -> TwoReadings:
    """Read with the day first and with the month first. ``compact`` allows 20240131 and 2024."""
    if (iso := _read_iso(text)) is not None:
        return TwoReadings((iso, iso))
    parts = in_slices(text, _split).struct.unnest()
    spellings = parts["day"].drop_nulls().unique()
    days = []
    for spelling in spellings:
        checkpoint()
        days.append(_days(spelling, compact))
    positions = parts["day"].cast(pl.Enum(spellings)).to_physical()
    one, other = (
        pl.Series([pair[order] for pair in days], dtype=pl.Date).cast(MOMENT).gather(positions)
        + parts["time"]
        for order in (0, 1)
    )
    return TwoReadings((one, other))


def _read_iso(text: pl.Series) -> pl.Series | None:
    """The quick way for the form that programs write."""
    layout = _ISO_BY_LENGTH.get(len(text.drop_nulls().first() or ""))  # type: ignore[arg-type]
    if layout is None or not text.str.contains(r"^[0-9]{4}-").all():
        return None
    moments = in_slices(
        text,
        lambda part: part.str.replace("T", " ", literal=True).str.to_datetime(
            layout, time_unit="us", strict=False, cache=False
        ),
    )
    return moments if moments.count() == text.count() else None


def _split(text: pl.Series) -> pl.Series:
    """The spelling of the day, and the time since its midnight in UTC."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    half = pl.coalesce("half", "half_before").replace_strict(_AFTERNOON, default=None)
    of_twelve = number("hour") % 12 + half
    ahead = number("zone_hour") * 60 + number("zone_minute")
    ahead = pl.when(pl.col("sign") == "-").then(-ahead).otherwise(ahead)
    ahead += 60 * pl.col("zone").replace_strict(_ZONE_HOURS, default=0)
    minutes = of_twelve.fill_null(number("hour")) * 60 + number("minute") - ahead
    time = ((minutes * 60 + number("second")) * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    parts = text.str.to_lowercase().str.extract_groups(_PARTS).struct.unnest()
    return parts.select("day", time=time).to_struct()


def _days(spelling: str, compact: bool = False) -> tuple[date | None, date | None]:
    for form in [*_FORMS, _COMPACT] if compact else _FORMS:
        if found := form.fullmatch(spelling):
            part = found.groupdict("1")
            if "a" in part:
                return _day(part["y"], part["b"], part["a"]), _day(part["y"], part["a"], part["b"])
            day = _day(part["y"], _MONTHS.get(part["m"], part["m"]), part.get("d", "1"))
            return day, day
    return None, None


def _day(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def spell_dates(moments: pl.Series) -> pl.Series:
    timed = (moments != moments.dt.truncate("1d")).any()
    layout = "%Y-%m-%d %H:%M:%S%.f" if timed else "%Y-%m-%d"
    return in_slices(moments, lambda part: part.dt.to_string(layout))
