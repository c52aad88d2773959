"""Free text as one input: what a ridge regression on its words says about the target.

The terms are words, pairs of words and runs of one to four letters, weighted by TF-IDF and by how
strongly each goes with the target. Only terms that many different texts share are kept.
"""

import base64
import hashlib
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from tabnet_core.data.cells import BLANK, FEWEST_ROWS
from tabnet_core.data.columns.base import Column, Record, Supervision, is_text
from tabnet_core.data.parts import MOST_SCORED_CLASSES, Part, pack_scores

# Scripts without spaces go by single characters: Thai, Lao, Burmese, Khmer, Japanese and Chinese.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # which \w lacks
_WORD = rf"[{_UNSPACED}]|(?:[^\W{_UNSPACED}]|[{_MARKS}])+"
_LONGEST = 2_000  # characters that are read of a text
_MOST_WORDS, _MOST_RUNS, _MOST_ROWS, _MOST_CHARACTERS = 20_000, 20_000, 50_000, 3_000_000
_FOLDS, _PENALTIES, _EMPHASIS, _PRIOR_ROWS = 5, (2.0, 0.5), 0.35, 5
_MOST_WORK_TO_CHOOSE = 5_000_000  # stored counts times scores; beyond it, the first penalty serves
_LEAST_EVIDENCE = 2.0  # in standard errors
_CHARACTERS_AT_ONCE, _REMEMBERED = 1_000_000, 4
_PAIR_SHARE = 0.3  # of a pair's push that must be its own, and not its two words'
_recent: dict[bytes, tuple[dict[str, Any], np.ndarray]] = {}  # stages ask for the same fit again


def is_free_text(cells: pd.Series) -> bool:
    """Whether cells are phrases that mostly differ, and no names, addresses or ids."""
    if not is_text(cells) or len(texts := cells.dropna()) < 20:
        return False
    if (distinct := texts.nunique() / len(texts)) < 0.1:
        return False
    texts = (
        texts.iloc[:: 1 + len(texts) // 1_000].astype(object).reset_index(drop=True).str[:_LONGEST]
    )
    words = texts.str.findall(_WORD)
    unspaced = texts.str.count(f"[{_UNSPACED}]").mean()
    length = words.str.len().mean() - unspaced / 2
    has_phrases = texts.str.strip().str.count(r"\s+").mean() >= 2 or unspaced >= 6
    if not has_phrases or (length < 8 and distinct < 0.5):
        return False
    each = words.explode().dropna()
    cased = each[each.str.lower() != each.str.upper()]
    if length >= 12 or (len(cased) > len(texts) and cased.str[0].str.islower().mean() > 0.3):
        return True
    # What is left is short and in capitals, as names of products are too, or has no cases.
    has_own_word = (~each.duplicated(keep=False)).groupby(level=0).any().mean()
    is_name = not unspaced and len(cased) > len(texts) and (length < 3.5 or has_own_word > 0.55)
    return bool(not is_name and texts.str.contains(r"\d").mean() < 0.8)


@dataclass(frozen=True)
class Text(Column):
    """Its code is the score; of three classes or more, the two highest scores, packed."""

    kind = "text"

    words: list[str] = field(default_factory=list)  # and pairs of them
    runs: list[str] = field(default_factory=list)  # of letters
    rows: list[int] = field(default_factory=list)  # the training texts that hold each of `words`
    classes: list[int] = field(default_factory=list)  # the code of each scored class
    intercepts: list[float] = field(default_factory=list)
    packed: str = ""  # float16 (terms, 1 + scores) in base 64: each term's weight, then its slopes

    @classmethod
    def claims(cls, cells: pd.Series, written: Record) -> bool:
        return is_free_text(cells)

    def learn(self, cells: pd.Series, target: Supervision) -> tuple[Self, np.ndarray]:
        texts = _prepared(cells)
        arrays = pd.util.hash_array(texts), target.y, target.weights, target.units
        key = hashlib.sha256(repr(target.classes).encode())
        for array in arrays:
            key.update(b"none" if array is None else array.tobytes())
        if (found := _recent.get(key.digest())) is None:
            if len(_recent) >= _REMEMBERED:
                _recent.clear()
            found = _recent[key.digest()] = self._fitted(texts, target)
        return replace(self, **found[0]), found[1]

    def _fitted(self, texts: np.ndarray, target: Supervision) -> tuple[dict[str, Any], np.ndarray]:
        classes, signal = _signal(target)
        filled, codes = np.flatnonzero(texts != ""), np.full(len(texts), np.nan)
        most = _MOST_CHARACTERS * len(filled) / max(sum(map(len, texts)), 1)
        most = min(most, _MOST_ROWS) / max(1, signal.shape[1] / 5)
        rows = np.random.default_rng(0).permutation(filled)[: int(most)]
        terms, counts = _vocabulary(texts[rows])
        if not counts.shape[1]:
            return {"unused": True}, codes
        weights = np.ones(len(rows)) if target.weights is None else target.weights[rows]
        # Copies of a text share a fold, as do the rows of a group.
        units = pd.factorize(texts[rows] if target.units is None else target.units[rows])[0]
        signal, is_cheap = signal[rows], counts.nnz * signal.shape[1] < _MOST_WORK_TO_CHOOSE
        penalties = _PENALTIES if is_cheap else _PENALTIES[:1]
        tried = [_out_of_fold(counts, signal, weights, units % _FOLDS, p) for p in penalties]
        likeness = [_correlation(scores, signal) for scores in tried]
        best = int(np.argmax(likeness))
        scores, (table, intercepts) = tried[best], _ridge(counts, signal, weights, penalties[best])
        if likeness[best] * np.sqrt(signal.size) < _LEAST_EVIDENCE:  # no word is shown to matter
            table[:, 1:], intercepts[:], scores[:] = 0, 0, 0
        codes[rows] = _coded(counts, scores)
        packed = base64.b64encode(table.astype("<f2").tobytes()).decode()
        fields: dict[str, Any] = {**terms, "classes": classes, "packed": packed}
        fields["intercepts"] = intercepts.tolist()
        others = np.setdiff1d(filled, rows)
        codes[others] = replace(self, **fields)._codes(pd.Series(texts[others]))
        return fields | {"novel_share": float(np.isnan(codes[filled]).mean())}, codes

    @cached_property
    def _table(self) -> np.ndarray:
        table = np.frombuffer(base64.b64decode(self.packed), "<f2").astype(np.float32)
        return table.reshape(-1, 1 + len(self.intercepts))

    def _codes(self, cells: pd.Series) -> np.ndarray:
        """NaN for a text with no known term, and for all before `learn`."""
        if not self.packed or cells.empty:
            return np.full(len(cells), np.nan)
        positions, texts = pd.factorize(_prepared(cells))
        blocks = np.array_split(texts, 1 + sum(map(len, texts)) // _CHARACTERS_AT_ONCE)
        codes = [
            _coded(c, _scores(c, self._table, self.intercepts)) for c in map(self._counts, blocks)
        ]
        return np.concatenate(codes)[positions]

    def _counts(self, texts: np.ndarray) -> Any:
        words = _counter(self.words, is_runs=False).transform(texts) if self.words else None
        return _joined([words, _count_runs(texts, self.runs)[0] if self.runs else None])

    def decode(self, codes: np.ndarray) -> pd.Series:
        """Blanks: no text follows from a score."""
        return pd.Series(None, range(len(codes)), dtype=object, name=self.name)

    def parts(self, position: int, codes: np.ndarray) -> list[Part]:
        scored = range(len(self.classes) if len(self.classes) > 2 else 0)
        return [Part(position, "class score", place) for place in scored]

    def text(self, cell: Any, digits: int = 6, *, unit: bool = False) -> str:
        return BLANK if pd.isna(cell) else " ".join(str(cell).split())

    def pushes(self, output: int = 0) -> pd.DataFrame:
        """Each `word` or pair, its training `rows`, and its `push` towards that output.

        A push is what the word, with its runs of letters, adds to the score of a text, up to a
        factor for the text's length. It is the text model's view, before the other columns.
        """
        shown = [re.sub(rf"(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])", "", word) for word in self.words]
        if not shown:
            return pd.DataFrame({"word": [], "rows": [], "push": []})
        counts, slopes = self._counts(np.array(shown, object)), self._slopes(output)
        found = pd.DataFrame({"word": shown, "rows": self.rows, "push": counts @ slopes})
        own = counts.diagonal() * slopes[: len(shown)]
        found = found[~found["word"].str.contains(" ") | (own / found["push"] >= _PAIR_SHARE)]
        found = found[found["push"] != 0]
        return found.sort_values("push", ascending=False, kind="stable", ignore_index=True)

    def marks(self, cell: Any, output: int = 0) -> list[tuple[int, int, float]]:
        """The start and end of each word of one text, and how much its score falls without it."""
        text = "" if pd.isna(cell) or not self.packed else str(cell)[:_LONGEST]
        if not (spans := [found.span() for found in re.finditer(_WORD, text)]):
            return []
        without = [f"{text[:start]} {text[end:]}" for start, end in spans]
        counts, weights = self._counts(_prepared(pd.Series([text, *without]))), self._table[:, 0]
        scores = _weighted(counts, weights) @ (self._slopes(output) / np.maximum(weights, 1e-9))
        return [
            (*span, float(fall)) for span, fall in zip(spans, scores[0] - scores[1:], strict=True)
        ]

    def _slopes(self, output: int) -> np.ndarray:
        """Of each term, times its weight."""
        if len(self.classes) <= 2:
            return (
                self._table[:, 0] * self._table[:, 1] * (-1 if self.classes and not output else 1)
            )
        if output not in self.classes:
            return np.zeros(len(self._table))
        return self._table[:, 0] * self._table[:, 1 + self.classes.index(output)]


def _prepared(cells: pd.Series) -> np.ndarray:
    texts = (
        "" if pd.isna(cell) else str(cell)[:_LONGEST].lower().strip() for cell in cells.tolist()
    )
    return np.fromiter(texts, dtype=object, count=len(cells))


def _signal(target: Supervision) -> tuple[list[int], np.ndarray]:
    """The scored classes, and (rows, scores) to regress on."""
    if not target.classes:
        y = target.y.clip(*np.quantile(target.y, [0.005, 0.995]))
        return [], ((y - y.mean()) / (y.std() or 1))[:, None]
    commonest = np.argsort(-np.bincount(target.y, minlength=target.classes), kind="stable")
    classes = np.sort(commonest[:MOST_SCORED_CLASSES])
    return classes.tolist(), 1.0 * (target.y[:, None] == (classes if len(classes) > 2 else [1]))


def _counter(vocabulary: list[str] | None, *, is_runs: bool) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    runs = {"analyzer": "char_wb", "ngram_range": (1, 4)}
    how = runs if is_runs else {"token_pattern": _WORD, "ngram_range": (1, 2)}
    return CountVectorizer(vocabulary=vocabulary, lowercase=False, dtype=np.float32, **how)


def _count_runs(texts: np.ndarray, vocabulary: list[str] | None) -> tuple[Any, Any]:
    """Each different stretch between spaces is cut into runs only once, which saves most time."""
    stretches = [text.split() or [""] for text in texts]
    places, distinct = pd.factorize(np.array([s for own in stretches for s in own], dtype=object))
    ends = np.cumsum([0, *map(len, stretches)], dtype=np.int32)
    by_text = scipy.sparse.csr_array(
        (np.ones(len(places), np.float32), places.astype(np.int32), ends)
    )
    counter = _counter(vocabulary, is_runs=True)
    return by_text @ scipy.sparse.csr_array(counter.fit_transform(distinct)), counter


def _vocabulary(texts: np.ndarray) -> tuple[dict[str, Any], Any]:
    """The shared terms, as fields of `Text`, and their counts in these texts."""
    counter = _counter(None, is_runs=False)
    try:
        found = [(counter.fit_transform(texts), counter), _count_runs(texts, None)]
    except ValueError:  # no word at all
        return {}, np.zeros((len(texts), 0))
    is_first, terms, blocks, rows = ~pd.Series(texts).duplicated().to_numpy(), [], [], []
    for (counts, counter), most in zip(found, (_MOST_WORDS, _MOST_RUNS), strict=True):
        shared_by = np.bincount(counts[is_first].indices, minlength=counts.shape[1])
        kept = np.sort(np.argsort(-shared_by, kind="stable")[:most])
        kept = kept[shared_by[kept] >= FEWEST_ROWS]
        terms.append(counter.get_feature_names_out()[kept].tolist())
        rows.append(shared_by[kept].tolist())
        blocks.append(counts[:, kept])
    return {"words": terms[0], "runs": terms[1], "rows": rows[0]}, _joined(blocks)


def _joined(blocks: list[Any]) -> Any:
    """Damped counts. The blocks of words and of runs weigh alike, though runs are many more."""
    from sklearn.preprocessing import normalize

    damped = [scipy.sparse.csr_array(block) for block in blocks if block is not None]
    for block in damped:
        block.data = 1 + np.log(block.data)
    return scipy.sparse.hstack([normalize(b) if b.shape[1] else b for b in damped], format="csr")


def _weighted(counts: Any, weights: np.ndarray) -> Any:
    from sklearn.preprocessing import normalize

    weighted = counts.copy()
    weighted.data *= weights[weighted.indices]
    return normalize(weighted, copy=False)


def _scores(counts: Any, table: np.ndarray, intercepts: Any) -> np.ndarray:
    return _weighted(counts, table[:, 0]) @ table[:, 1:] + intercepts


def _coded(counts: Any, scores: np.ndarray) -> np.ndarray:
    codes = pack_scores(scores) if scores.shape[1] > 1 else scores[:, 0]
    return np.where(np.diff(counts.indptr) > 0, codes, np.nan)


def _out_of_fold(
    counts: Any, signal: np.ndarray, weights: np.ndarray, folds: np.ndarray, penalty: float
) -> np.ndarray:
    scores = np.tile(np.average(signal, 0, weights + 1e-12), (len(signal), 1))
    for own in (folds == fold for fold in np.unique(folds)):
        if weights[~own].any():
            # Around the mean of all: the other rows' mean is low just where a fold's own is high.
            centred = signal[~own] - np.average(signal[~own], 0, weights[~own])
            scores[own] += _scores(
                counts[own], *_ridge(counts[~own], centred, weights[~own], penalty)
            )
    return scores


def _correlation(scores: np.ndarray, signal: np.ndarray) -> float:
    one, other = ((array - array.mean(axis=0)).ravel() for array in (scores, signal))
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) or 1))


def _ridge(
    counts: Any, signal: np.ndarray, weights: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each term's weight and slopes (terms, 1 + scores), and the intercepts."""
    from sklearn.linear_model import Ridge

    holds = scipy.sparse.csr_array(
        (np.ones_like(counts.data), counts.indices, counts.indptr), counts.shape
    )
    rows = holds.sum(axis=0)
    lean = np.linalg.norm(holds.T @ (signal - signal.mean(axis=0)), axis=1) / (rows + _PRIOR_ROWS)
    scale = (1 + np.log((1 + len(signal)) / (1 + rows))) * lean**_EMPHASIS
    scale = (scale / (scale.max() or 1)).astype(np.float32)
    ridge = Ridge(penalty, solver="sparse_cg", tol=1e-3)
    ridge.fit(_weighted(counts, scale), signal.astype(np.float32), weights / (weights.mean() or 1))
    slopes = ridge.coef_.reshape(signal.shape[1], -1).T
    return np.column_stack([scale, slopes]), np.atleast_1d(ridge.intercept_).astype(float)
