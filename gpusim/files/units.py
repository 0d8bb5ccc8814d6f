"""Converting a table's columns from the units that their headings name."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

from gpusim.model.errors import GpusimError

NO_UNIT = ("", "-", "1", "units", "cells")
# In kilograms: the IAU's nominal values of G M (2015), over CODATA's G (2018).
MASSES = {"sun": "1.98841e30", "earth": "5.97217e24", "jup": "1.89812e27"}
SPELLINGS = {
    r"(?i)^in |^[x\u00d7] ?(?=10)": "",
    r"\b(k?m)s(?=\^?-1|\u207b)": r"\1 s",  # and not milliseconds
    r"\bAU\b": "au",
    r"(?i)\b(M_?(sun|sol|\u2609)|(solar|sun)[ _]mass(es)?)(?!\w)": "M_sun",
    r"(?i)\b(M_?(earth|\u2295)|earth[ _]mass(es)?)(?!\w)": "M_earth",
    r"(?i)\b(M_?jup(iter)?|jupiter[ _]mass(es)?)\b": "M_jup",
    r"(?<=[a-z])(?<!\de)(-\d)\b": r"^\1",  # as in km s-1
}


def conversion(unit: str, to: str) -> float:
    """The factor that takes values from one unit to another."""
    if re.match(r"10(?!0*\b)\d", unit):
        raise GpusimError(f"{unit!r} may have lost a superscript; write a power as in 10^6 km")
    for spelled in unit, unit.lower():  # as in Km and KG
        try:
            return float((_quantity(spelled) / _quantity(to)).m_as(""))
        except Exception:  # pint evaluates an expression, which can fail in many ways
            continue
    raise GpusimError(f"{unit!r} is no unit that converts to {to}")


def is_unit(text: str) -> bool:
    """Whether it is a unit of length, speed or mass."""
    for usual in "m", "m/s", "kg":
        with suppress(GpusimError):
            return bool(conversion(text, usual))
    return False


def _quantity(unit: str) -> Any:
    for spelling, standard in SPELLINGS.items():
        unit = re.sub(spelling, standard, unit)
    return _registry().Quantity(unit)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Decimal)  # in which 9^9^9 overflows at once
    for body, kilograms in MASSES.items():
        registry.define(f"M_{body} = {kilograms} * kg")
    return registry
