"""The views of the Effects page, and what Summary and the notebook take from them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tabnet_core.data.cells import as_date, level_key
from tabnet_core.display.trust import weighting_note
from tabnet_core.display.views import Answer, Chapter, DoesNotApply, Subject, position_of, view
from tabnet_core.errors import TabNetLensError
from tabnet_core.features.comparison import linear_does_as_well
from tabnet_core.features.effects import charts, sentences
from tabnet_core.features.effects.compute.curves import CANDIDATES, Pair
from tabnet_core.features.effects.compute.stages import (
    Effect,
    Effects,
    Response,
    curve_frame,
    measure_effects,
    measure_more_effects,
)
from tabnet_core.runs.context import Workspace
from tabnet_core.runs.execute import run_here
from tabnet_core.runs.run import Job, Run
from tabnet_core.words import counted, in_words, rounded_text

_NO_CAUSE = "This is what the model has learned, not proof that changing the column would do it."
_GALLERY_SIZE, _REPORTED, _REPORTED_PAIRS = 12, 4, 2
_TERM = ["column", "level", "against", "step"]
_STRONG_PAIR = 0.15  # of the predictions' standard deviation
_SHOWN: dict[str, Any] = {"after": (measure_effects,), "chapter": Chapter(50, "Effects")}


def responses(workspace: Workspace, label: object = None, job: Job | None = None) -> list[Response]:
    """Strongest first, and those with a direction before the rest. Empty until measured."""
    result = (job or workspace.run.job(measure_effects)).result_so_far
    if result is None:
        return []
    output, target = output_of(workspace, label), workspace.target
    found = [Response(effect, result.outputs, output, target) for effect in result.effects]
    return sorted(found, key=lambda r: (not r.legs, -r.curve.sizes[output]))


def output_of(workspace: Workspace, label: object = None) -> int:
    """Of the class asked for, or else of the one that the run means."""
    codes, target = workspace.run.job(measure_effects).result.outputs.codes, workspace.target
    if label is not None:
        labels = [target.labels[code] for code in codes] if target.classes else []
        return position_of("class", level_key(label), labels)
    return next((codes.index(c) for c in (target.sought, target.default_class) if c in codes), 0)


def leading(workspace: Workspace, label: object = None) -> dict[str, Response]:
    """By column; of a date, its strongest part."""
    found: dict[str, Response] = {}
    for response in responses(workspace, label):
        found.setdefault(response.curve.column, response)
    return found


def job_for(run: Run, column: str, xgboost: bool) -> Job[Effects]:
    """The job that holds this column's curves, once the first stage has a result."""
    job = run.job(measure_effects)
    if any(e.curve.column == column and (e.rival or not xgboost) for e in job.result.effects):
        return job
    return run.job(measure_more_effects, model="tabnet", columns=[column])


def text_columns(workspace: Workspace) -> list[str]:
    return [column.name for column in workspace.problem.encoder.columns if column.kind == "text"]


def first_column(workspace: Workspace, label: object = None) -> str:
    text = workspace.run.job(measure_effects).result.leading_text
    return text or responses(workspace, label)[0].curve.column


def _response(
    subject: Subject, name: str, part: str | None, label: object, xgboost: bool = False
) -> Response:
    """Without a `part`, the strongest."""
    position_of("column", name, list(subject.run.spec.columns))
    job = job_for(subject.run, name, xgboost)
    if job.result_so_far is None:
        run_here(subject.run, [job])
        if not job.status.done:
            raise TabNetLensError(f"The effect of {name!r} was not measured. {job.status.message}")
    own = [found for found in responses(subject, label, job) if found.curve.column == name]
    if part is None:
        return own[0]
    return own[position_of("part", part, [found.curve.part for found in own])]


def _words(subject: Subject, name: str, label: object) -> Answer:
    result = subject.run.job(measure_effects).result
    output, words = output_of(subject, label), result.words
    if words is not None:
        words = words[(words["column"] == name) & (words["output"] == output)]
    if words is None or words.empty:
        return Answer(f"No common word of {in_words([name])} is shown to matter.", title=name)
    return Answer(
        sentences.words_sentence(subject.target, name, words, result.outputs.codes[output]),
        lambda: charts.words_chart(words, narrow=subject.narrow),
        download=lambda: words.drop(columns="output"),
        basis="These are the pushes of words that many rows share, before the other columns count.",
        title=name,
    )


def _reported(subject: Subject) -> Iterator[dict[str, Any]]:
    found, first = leading(subject), first_column(subject)
    steady = [name for name in found if found[name].legs][:_REPORTED]
    for name in dict.fromkeys([first, *steady, *text_columns(subject)]):
        own = found.get(name)
        has_rival = own is not None and own.effect.rival is not None
        yield {"column": name, "part": own and own.curve.part, "xgboost": has_rival}


@view("Effect", plot="effects", answer="effects", each=_reported, **_SHOWN)
def effect(
    subject: Subject,
    column: str | None = None,
    *,
    part: str | None = None,
    label: object = None,
    xgboost: bool = False,
    actual: bool = False,
) -> Answer:
    """One column's effect over its histogram; by default the strongest."""
    name = first_column(subject, label) if column is None else str(column)
    if name in text_columns(subject):
        return _words(subject, name, label)
    found = _response(subject, name, part if column is None else part or "", label, xgboost)
    return Answer(
        sentences.effect_sentence(subject, found),
        lambda: charts.effect_chart(found, xgboost=xgboost, actual=actual, narrow=subject.narrow),
        basis=f"{_NO_CAUSE * bool(found.legs)} {weighting_note(subject.run.spec)}".strip(),
        notes=[] if subject.warning else [sentences.other_class_note(found)],
        title=found.curve.title,
    )


@view("The strongest columns, on one scale", plot="all_effects", **_SHOWN)
def gallery(subject: Subject, *, top: int = _GALLERY_SIZE, label: object = None) -> Answer:
    """The strongest effects as small charts on one scale."""
    found = list(leading(subject, label).values())
    if not found:
        raise DoesNotApply("Every column is free text, which has no curve.")
    unused = [response.curve.column for response in found if response.is_unused]
    used = [response for response in found if not response.is_unused] or found
    drawn, across = used[: max(top, 1)], 2 if subject.narrow else 4
    is_partial = len(found) < len(subject.problem.names) - len(text_columns(subject))
    rest = "Choose any other column to measure it too." * is_partial
    return Answer(
        figure=lambda: charts.gallery_chart(drawn, across, narrow=subject.narrow),
        basis=f"{_scale_note(found[0])} The bands are 95% intervals for the choice of rows. A grey "
        "curve has no steady direction: training again could change it.",
        notes=[f"TabNet does not use {in_words(unused, 10)}." * bool(unused), rest],
    )


def _scale_note(found: Response) -> str:
    target = found.target
    unit = ", in points" if target.classes else ", as a rate ratio" if target.exposure else ""
    what = sentences.prediction(target, found.code)
    return f"Each chart shows how far a column moves {what} from its average{unit}."


def _reported_pairs(subject: Subject) -> list[dict[str, Any]]:
    count = min(len(subject.run.job(measure_effects).result.pairs), _REPORTED_PAIRS)
    return [{"rank": rank + 1} for rank in range(count)]


@view("Pairs that interact", plot="interaction", each=_reported_pairs, **_SHOWN)
def interaction(subject: Subject, rank: int = 1, *, label: object = None) -> Answer:
    """The pair of columns that interacts most, or the next ones by `rank`."""
    result = subject.run.job(measure_effects).result
    if not result.pairs:
        raise DoesNotApply(
            f"No two columns clearly interact, among the {CANDIDATES} whose effect differs most "
            "from row to row."
        )
    pair = result.pairs[position_of("pair of rank", rank, list(range(1, len(result.pairs) + 1)))]
    found = pair_response(subject, pair, label)
    return Answer(
        sentences.pair_sentence(pair, found),
        lambda: charts.pair_chart(pair, found, narrow=subject.narrow),
        notes=[
            "Two columns interact when the effect of one depends on the other. Each curve is "
            "measured from the average of its own rows, so without an interaction they run alike."
        ],
        title=pair.title,
    )


def pair_response(subject: Subject, pair: Pair, label: object = None) -> Response:
    """Of its first band. If the pair leaves the usual class alone, of the class that it moves."""
    result = subject.run.job(measure_effects).result
    output = output_of(subject, label)
    gaps = [pair.contrast(each).gap for each in range(len(result.outputs.codes))]
    if label is None and gaps[output] < max(gaps) / 2:
        output = int(np.argmax(gaps))
    unit = subject.problem.encoder[pair.curves[0].column].unit
    return Response(
        Effect(pair.curves[0], np.empty(0), unit), result.outputs, output, subject.target
    )


@view("The linear model", **_SHOWN)
def coefficients(subject: Subject, *, label: object = None) -> Answer:
    result = subject.run.job(measure_effects).result
    if result.coefficients is None or not linear_does_as_well(subject.run):
        raise DoesNotApply("The linear model does not do as well as TabNet on this table.")
    output, target = output_of(subject, label), subject.target
    terms = result.coefficients.query(f"output == {output}").drop(columns="output")
    meaning = f"the change in the predicted {in_words([target.name])}"
    if target.classes or target.exposure:
        ratio, scale = ("odds", "log-odds") if target.classes else ("rate", "log rate")
        terms = terms.assign(**{f"{ratio}_ratio": np.exp(terms["coefficient"].clip(upper=99))})
        what = target.outcome(result.outputs.codes[output])
        meaning = f"the change in the {scale} of {what}"
    names = [_term_name(subject, *term) for term in terms[_TERM].values]
    table = terms.filter(regex="coefficient|ratio").map(lambda value: rounded_text(value, 4))
    table.columns = table.columns.str.replace("_", " ").str.capitalize()
    return Answer(
        f"A linear model does as well as TabNet here. Each coefficient is {meaning}, with the "
        "other columns held fixed.",
        table=lambda: table.set_axis(pd.Index(names, name="Term")),
        download=lambda: terms,
        notes=[
            "The fit is regularised, which pulls coefficients towards zero. Columns that go "
            "together share their effect, and one of them may then get the other sign."
        ],
    )


def _term_name(subject: Subject, name: str, level: str, against: str, step: int) -> str:
    if level:
        return f"{name} is {level}, against {against}"
    column = subject.problem.encoder[name]
    if column.kind == "date":
        return f"{name}, {counted(step, 'day')} later"
    return f"{name}, {step:,} {column.unit}".rstrip() + " more"


@view("Figures", after=(measure_effects,))
def figures(
    subject: Subject, column: str | None = None, *, part: str | None = None, label: object = None
) -> Answer:
    if (name := column or first_column(subject, label)) in text_columns(subject):
        words = _words(subject, name, label)
        return Answer(table=words.download, download=words.download)
    found = _response(subject, name, part, label)
    frame = _frame(found).set_axis(pd.Index(found.curve.labels, name=found.curve.title))
    table = frame[["effect", "low", "high"]].map(lambda size: found.size_text(size, signed=True))
    table = table.assign(actual=frame["actual"].map(found.target.format), rows=frame["rows"])
    return Answer(
        table=lambda: table.rename(columns=str.capitalize),
        download=lambda: effects_table(subject, label),
        basis="The effect is against the average prediction. Low to high is its 95% band for the "
        "choice of rows; training again moves it more. Actual is the target's mean in the rows "
        "nearest to each value.",
    )


VIEWS = (effect, gallery, interaction, coefficients, figures)


def _frame(found: Response) -> pd.DataFrame:
    curve = found.curve
    values: list[Any] = curve.labels
    if curve.kind in ("number", "date"):
        read = as_date if curve.kind == "date" else float
        values = [None if np.isnan(place) else read(place) for place in curve.places]
    labels = [found.target.labels[code] for code in found.outputs.codes if found.target.classes]
    frame = curve_frame(curve, values, found.output, found.outputs.average, labels)
    if found.target.exposure:
        frame["rate_ratio"] = np.exp(frame["effect"])
        frame["prediction"] = found.outputs.average[0] * frame["rate_ratio"]
    return frame.astype({"value": object}).assign(actual=found.actual)


def effects_table(workspace: Workspace, label: object = None) -> pd.DataFrame:
    """Every curve as `column_effect` gives it, with `column`, `part` and the `actual` mean."""
    frames = {(r.curve.column, r.curve.part): _frame(r) for r in responses(workspace, label)}
    if not frames:
        return pd.DataFrame(columns=["column", "part", "value", "effect"])
    return pd.concat(frames, names=["column", "part"]).reset_index([0, 1]).reset_index(drop=True)


def main_effects(subject: Subject, columns: list[str], most: int) -> Answer:
    """For Summary: the first of these columns that have a direction, and a strong interaction."""
    if (result := subject.run.job(measure_effects).result_so_far) is None:
        return Answer()
    first, target, label = columns and leading(subject).get(columns[0]), subject.target, None
    if first and target.classes and not target.threshold:
        # Of many classes, the rarest may be the one that the leading column says least about.
        label = target.labels[first.most_moved]
    steady = {name: own for name, own in leading(subject, label).items() if own.legs}
    texts = {name: _words(subject, name, label) for name in text_columns(subject)}
    names = [n for n in columns if n in steady or (n in texts and texts[n].figure)][:most]
    told = [
        texts[name].sentence if name in texts else sentences.effect_sentence(subject, steady[name])
        for name in names
    ]
    if result.pairs and result.pairs[0].strength >= _STRONG_PAIR * result.outputs.spread.max():
        told.append(interaction(subject).sentence)
    if not (curves := [steady[name] for name in names if name in steady]):
        return Answer(figure=texts[names[0]].figure if names else None, points=told)
    across = 1 if subject.narrow else most
    chart = partial(charts.gallery_chart, curves, across, narrow=subject.narrow)
    return Answer(figure=chart, points=told, notes=[_scale_note(curves[0])])


def as_json(subject: Subject) -> dict[str, Any]:
    job = subject.run.job(measure_effects)
    if not job.status.done:
        return {}
    effects = {
        name: {
            "size": float(found.curve.sizes[found.output]),
            "sentence": subject.warning or sentences.effect_sentence(subject, found),
        }
        for name, found in leading(subject).items()
    }
    pairs = [] if subject.warning else job.result.pairs
    listed = [{"columns": [p.curves[0].title, p.other], "size": p.strength} for p in pairs]
    return {"effects": effects, "interactions": listed}
