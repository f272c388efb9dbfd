"""Numbers, dates and scores as people read them."""

from datetime import datetime, timedelta

_EPOCH = datetime(1970, 1, 1)


def number_text(value: float) -> str:
    """Whole numbers in full; others to a few digits."""
    if abs(value) >= 1e4:
        return f"{value:,.0f}" if abs(value) < 1e15 else f"{value:.6g}"
    return f"{value:.{5 if abs(value) >= 1 else 4}g}"


def date_text(seconds: float) -> str:
    try:
        moment = _EPOCH + timedelta(seconds=round(seconds))
    except (OverflowError, ValueError):
        return ""
    return moment.isoformat(" ").removesuffix(":00").removesuffix(" 00:00")


def score_text(score: float, problem: str) -> str:
    return f"{score:.1%}" if problem == "classification" else f"{score:z.3f}"
