"""The words for "no value", yes and no. They depend on the column: NA is also Namibia."""

from collections.abc import Collection

import numpy as np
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
    | {".", "..", "...", "--", "---", "–", "—", "$-", "$ -", "- €", ":"}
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
_NO_AND_YES = "no/yes false/true n/y f/t nein/ja falsch/wahr non/oui faux/vrai no/sí não/sim 否/是"
_PAIRS = [pair.split("/") for pair in _NO_AND_YES.split()]
ENGLISH_ANSWERS = {"no", "yes", "false", "true"}


def among(labels: pa.Array, words: Collection[str]) -> np.ndarray:
    return pc.is_in(labels, value_set=pa.array(list(words), pa.string())).to_numpy(False)


def blank_among_values(labels: pa.Array, blanks: tuple[str, ...] | None) -> np.ndarray:
    """Mark the blanks of a column of numbers, dates or yes/no values."""
    if blanks is not None:
        return among(labels, ("", *blanks))
    return among(pc.utf8_lower(labels), AMONG_VALUES)


def lookalike_labels(labels: pa.Array) -> set[str]:
    """The usual blanks that are labels in a column with these distinct values."""
    present = set(labels.to_pylist() if len(labels) <= 300 else ())
    others = present - USUAL_BLANKS
    are_places = others and len(others & _PLACE_CODES) >= 0.85 * len(others)
    kept = {"NA": are_places, "-": "+" in others, "?": "!" in others}
    return {word for word in kept if kept[word] and word in present}


def boolean_words(labels: pa.Array) -> tuple[str, str] | None:
    """The column's words for False and True, if its distinct values are nothing else."""
    if not 0 < len(labels) <= 24:
        return None
    spelling = {label.lower(): label for label in reversed(labels.to_pylist())}
    words, is_english = set(spelling), set(spelling) <= ENGLISH_ANSWERS | {"y", "n"}
    for no, yes in _PAIRS:
        # Lone letters are too often something else (F for female), so they need their partner.
        if words == {no, yes} or (is_english and words & {no, yes} & ENGLISH_ANSWERS):
            return spelling.get(no, no), spelling.get(yes, yes)
    return None


def parse_booleans(labels: pa.Array) -> np.ndarray:
    """1 for yes, 0 for no, NaN for anything else."""
    sides = [{f"{side}", f"{side}.0", *(pair[side] for pair in _PAIRS)} for side in (0, 1)]
    return np.select([among(pc.utf8_lower(labels), words) for words in sides], [0.0, 1.0], np.nan)
