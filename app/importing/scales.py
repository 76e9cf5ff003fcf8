"""The unit of a column of amounts, from its title, the row below that, or the text around it."""

import re
from decimal import Decimal

from handrail.importing.sheet import Sheet
from handrail.storage.errors import InputError
from handrail.tabular.cells import as_text, quoted
from handrail.tabular.units import Unit, as_unit, split_unit, unit_in_remark

_UNIT_TITLE = re.compile(r"(?:金额|货币)?单位|units?", re.IGNORECASE)


def scale_of(sheet: Sheet, name: str) -> Decimal:
    """What to multiply the amounts by. A unit stated outside their column needs --scale."""
    units_in_rows = []
    for place, title in enumerate(sheet.header):
        if _UNIT_TITLE.fullmatch(title):
            units = sorted({as_text(cells[place]) for cells in sheet.data.rows.values()})
            units_in_rows += units
            scales = {unit_in_remark(unit).scale or 1: unit for unit in units}
            if len(scales) > 1 and sheet.request.scale != 1:
                raise InputError(
                    f"Column {quoted(title)} has several units. Import the rows of each apart, as "
                    f"in --only {title}={scales[max(scales)]} --scale {max(scales)}. If they are "
                    "not the amounts' units, use --scale 1."
                )
    own = _own_unit(sheet, name)
    if sheet.request.scale or own.scale or own.currency == "元" or name not in sheet.places:
        return sheet.request.scale or own.scale or Decimal(1)
    titles = [sheet.title(name), *filter(as_unit, sheet.header)]
    for remark in (*sheet.data.remarks, *titles, *units_in_rows):
        if scale := unit_in_remark(remark).scale:
            raise InputError(
                f"The file says {quoted(remark)}. If that holds for {sheet.where(name)}, multiply "
                f"its amounts with --scale {scale}. If not, use --scale 1."
            )
    return Decimal(1)


def currency_of_column(sheet: Sheet, name: str) -> str:
    """The sign or code that the column's title gives, or else a line around the table."""
    own = _own_unit(sheet, name).currency
    if own or sheet.gives("currency") or name not in sheet.places:
        return own
    return next(filter(None, (unit_in_remark(each).currency for each in sheet.data.remarks)), "")


def _own_unit(sheet: Sheet, name: str) -> Unit:
    in_title = split_unit(sheet.title(name))[1]
    below = sheet.data.units.get(sheet.places.get(name, -1), Unit())
    return Unit(in_title.scale or below.scale, in_title.currency or below.currency)
