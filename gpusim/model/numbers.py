"""Numbers as people type them and spreadsheets save them, in which a mark may mean two things."""

import re
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Self

from gpusim.model.errors import GpusimError

NO_SEPARATOR = "write no separator as a thousands mark (5000), and a decimal point (1.5)"
OTHER_MARKS = " '\u2019\u00a0\u2009\u202f"  # spaces and apostrophes, which never mark a fraction
_GROUPED = "it seems to have a thousands mark; if so, write {} with no separator"

Range = tuple[float, float]

_GRAMMAR = {
    decimal: re.compile(
        rf"(?P<whole>[-+]?(\d*|[1-9]\d{{0,2}}([{group}{OTHER_MARKS}]\d{{2,3}})*"
        rf"[{group}{OTHER_MARKS}]\d{{3}}))([{decimal}](?P<fraction>\d*))?"
        r"(?P<exponent>e[-+]?\d{1,3})?\s*(?P<percent>%)?",
        re.IGNORECASE,
    )
    for decimal, group in (".,", ",.")
}


class TypedFloat(float):
    """A number from a TOML file, which remembers how it was typed."""

    text: str

    def __new__(cls, text: str) -> Self:
        typed = super().__new__(cls, text)
        typed.text = text
        return typed


def number(text: str, decimal: str) -> Decimal | None:
    """The text's value with the digits that it shows, or None if it is none under that mark."""
    found = _GRAMMAR[decimal].fullmatch(text.lstrip("'").replace("\u2212", "-"))
    if found is None:
        return None
    whole = re.sub(r"[^-\d]", "", found["whole"])
    try:
        value = Decimal(f"{whole}.{found['fraction'] or ''}{found['exponent'] or ''}")
    except InvalidOperation:
        return None
    return value.scaleb(-2) if found["percent"] else value


def decimal_mark(cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """The decimal mark of a table, from its numbers and their lines. 1,250 may have either."""
    proofs: dict[str, str] = {}
    ambiguous: dict[str, str] = {}
    for line, cell in cells:
        for mark, other in (".,", ",."):
            if mark in proofs or number(cell, mark) is None:
                continue
            if number(cell, other) is None:
                proofs[mark] = f"{cell!r} in line {line}"
            elif mark in cell and not (mark == "." and delimiter in ", "):  # as programs write it
                ambiguous.setdefault(mark, f"{cell!r} in line {line}")
    if len(proofs) > 1:
        raise GpusimError(
            f"it mixes decimal points ({proofs['.']}) and decimal commas ({proofs[',']}); "
            "save it with one kind"
        )
    if ambiguous and not proofs:
        raise GpusimError(
            f"{next(iter(ambiguous.values()))} may have a decimal mark or a thousands mark; "
            "save the table with commas between cells, decimal points and no thousands marks"
        )
    return next(iter(proofs), "," if delimiter == ";" else ".")


def typed_number(text: str, *, whole: bool = False, usual: Range | None = None) -> int | float:
    """The value of one typed number. Its dot is refused where it may well mark thousands.

    That is so in a `whole` number, and where only the larger reading lies in the `usual` range.
    """
    text = text.strip()
    small, large = number(text, "."), number(text, ",")
    try:
        value = float(text)
    except ValueError:
        if "%" in text or (small is None and large is None):
            raise GpusimError(f"it should be a {'whole ' * whole}number") from None
        grouped = large if small is None else small
        if whole and grouped is not None and grouped == int(grouped):
            raise GpusimError(_GROUPED.format(grouped)) from None
        raise GpusimError(NO_SEPARATOR) from None
    has_two_readings = small is not None and large is not None and small != large
    if has_two_readings and (whole or _is_likelier(float(large or 0), value, usual)):
        plain = f"{value:g}" if text.endswith("0") else f"{text}0"
        if_not = f", and {plain} if not" if value.is_integer() or not whole else ""
        raise GpusimError(_GROUPED.format(large) + if_not)
    if not whole:
        return value
    if not value.is_integer() or (exact := Decimal(text)) != int(exact):  # a float rounds a seed
        raise GpusimError("it should be a whole number")
    return int(exact)


def require_whole_items(
    text: str, largest: float | None = None, usual: Range | None = None
) -> None:
    """Refuse a list in which a thousands mark may well have cut a number in two, as in 1,000."""
    items = re.findall(r"([,\s]*)([^,\s]+)", text.strip())
    marks, words = [mark for mark, _ in items], [word for _, word in items]
    joined = {
        at: float(words[at - 1] + words[at])
        for at in range(1, len(items))
        if number(words[at - 1] + marks[at] + words[at], ".") is not None
        and words[at][0].isdigit()
        and not words[at].endswith("%")
    }
    cuts = [at for at, value in joined.items() if largest is None or abs(value) <= largest]
    others = {marks[at] for at in set(range(1, len(items))) - set(cuts)}
    for at in cuts:
        first, second = words[at - 1], words[at]
        # In "1,500, 2,500" another separator stands between the numbers.
        is_spaced_apart = bool(others) and marks[at] not in others
        is_in_pairs = len(first) == 1 and cuts == list(range(1, len(items) + 1, 2))
        is_likely = is_in_pairs and (len(cuts) > 1 or _is_likelier(joined[at], int(first), usual))
        if second.startswith("0") or is_spaced_apart or is_likely:
            raise GpusimError(
                f"{first}{marks[at]}{second} is ambiguous; write {first}{second} if it is one "
                f"number, and {first}, {float(second):g} if two"
            )


def _is_likelier(large: float, small: float, usual: Range | None) -> bool:
    return usual is not None and small < usual[0] <= large <= usual[1]
