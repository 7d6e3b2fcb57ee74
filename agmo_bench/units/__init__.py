"""Numbers and units as benchmarks print them.

`numbers` reads digits, `spellings` reads units, `amounts` reads the two together, and `labels`
finds the unit that a label implies. `conversion` and `display` change one unit into another.

Printed spellings are mapped to a few known names before pint sees them, because pint evaluates
text. The spelling gives the kind of a unit. Every conversion factor comes from pint, which is
loaded only when a value has to be converted.
"""

from agmo_bench.units.amounts import Amount, parse_amount, parse_limit, scan_amount
from agmo_bench.units.conversion import convert, median, to_decimal, to_si
from agmo_bench.units.labels import label_unit, split_bracketed_unit, with_label_unit, words_of
from agmo_bench.units.numbers import NUMBER, format_number, parse_number
from agmo_bench.units.spellings import Kind, comparable, is_known, kind_of

__all__ = [
    "NUMBER",
    "Amount",
    "Kind",
    "comparable",
    "convert",
    "format_number",
    "is_known",
    "kind_of",
    "label_unit",
    "median",
    "parse_amount",
    "parse_limit",
    "parse_number",
    "scan_amount",
    "split_bracketed_unit",
    "to_decimal",
    "to_si",
    "with_label_unit",
    "words_of",
]
