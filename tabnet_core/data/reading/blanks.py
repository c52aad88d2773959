"""Which cells mean "no value". It depends on the column: NA is also Namibia."""

import pyarrow as pa
import pyarrow.compute as pc

# Blank in any column. Case matters: Na is sodium and Nan is a name.
USUAL_BLANKS = frozenset(
    {"", "NA", "N/A", "n/a", "N/a", "?", "-", "null", "NULL", "Null", "NaN", "nan", "<NA>", "\\N"}
    | {"#N/A", "#n/a", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Blank only among numbers, dates or yes/no values, in any case. Elsewhere they are labels.
AMONG_VALUES = frozenset(
    {word.lower() for word in USUAL_BLANKS}
    | {"none", "nil", "missing", "n.a.", "n.a", "nat", "(null)", "(blank)", "#nv", "-nan"}
    | {".", "..", "...", "--", "---", "–", "—", "$-", "$ -", "- €"}
)
_COUNTRY_CODES = (
    "AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR "
    "BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ "
    "EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW "
    "GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY "
    "KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV "
    "MW MX MY MZ NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA "
    "RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH "
    "TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW"
)
_REGION_CODES = "UK EL XK EU AN OC AP EMEA APAC APJ LATAM MEA MENA ANZ ROW ASIA EUR JPN OCE"
_PLACE_CODES = frozenset(f"{_COUNTRY_CODES} {_REGION_CODES}".split())


def among(labels: pa.Array, words: frozenset[str] | set[str] | tuple[str, ...]) -> pa.Array:
    return pc.is_in(labels, value_set=pa.array(list(words), pa.string()))


def blank_among_values(labels: pa.Array, blanks: tuple[str, ...] | None) -> pa.Array:
    """Mark the blanks of a column of numbers, dates or yes/no values."""
    if blanks is not None:
        return among(labels, ("", *blanks))
    return among(pc.utf8_lower(labels), AMONG_VALUES)


def blank_among_labels(
    labels: pa.Array, blanks: tuple[str, ...] | None, kept: tuple[str, ...]
) -> pa.Array:
    """Mark the blanks of a text column, in which the words `kept` are labels."""
    return among(labels, USUAL_BLANKS - set(kept) if blanks is None else ("", *blanks))


def lookalike_labels(labels: pa.Array) -> tuple[str, ...]:
    """The usual blanks that are labels in a column with these distinct values."""
    if len(labels) > 300:
        return ()
    present = set(labels.to_pylist())
    others = present - USUAL_BLANKS
    kept = []
    if others and sum(label in _PLACE_CODES for label in others) >= 0.85 * len(others):
        kept.append("NA")
    if "+" in others:
        kept.append("-")
    if "!" in others:
        kept.append("?")
    return tuple(word for word in kept if word in present)
