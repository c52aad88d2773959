"""The Learn page. Each lesson is a control beside its result, a picture, the idea, the maths.

The words come last, so that a projector of 1280 × 720 shows the control with its picture.
"""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tabnet_core.display.page import current, elements
from tabnet_core.display.page.address import asked, keep, kept
from tabnet_core.display.page.waiting import wait_for
from tabnet_core.features.learn import by_hand, charts, compute
from tabnet_core.features.masks import collect_masks, flow_chart, tree_beside_steps
from tabnet_core.runs.run import Job
from tabnet_core.runs.store import Store

# A sentence and a picture; and, for one that takes clicks, the arguments of its chart.
Scene = tuple[str, go.Figure] | tuple[str, go.Figure, dict[str, Any]]


@dataclass(frozen=True)
class Lesson:
    """Used as a decorator of its scene, which draws the control."""

    address: str  # which teachers link to
    tab: str
    title: str
    alt: str
    idea: str
    suggestion: str
    arithmetic: str
    stage: str | None = None  # trained by a worker on first use, and then read by everyone

    def __call__(self, scene: Callable[..., Scene]) -> None:
        """The scene's arguments are the finished job, if there is a stage, and `narrow`."""
        _LESSONS[self.address] = self, scene


_LESSONS: dict[str, tuple[Lesson, Callable[..., Scene]]] = {}


def show_page() -> None:
    st.html(Path(__file__).with_name("style.css"))
    tabs = {
        name: f"{n} · {lesson.tab}" for n, (name, (lesson, _)) in enumerate(_LESSONS.items(), 1)
    }
    controls = [name for name in st.query_params if name not in ("lesson", "run", "table")]
    look: dict[str, Any] = {"format_func": tabs.get, "label_visibility": "collapsed"}
    binding = kept("lesson", tabs, resets=controls)
    chosen = st.segmented_control("Lesson", tabs, required=True, width="stretch", **look, **binding)
    if st.query_params.get("lesson", chosen) != chosen:
        elements.show_note("The address names no lesson, so this is the first. Pick another above.")
    st.header(_LESSONS[chosen][0].title, anchor=False)
    # A key for each lesson, so that nothing of the last one lingers while this one loads.
    with st.container(key=f"lesson-{chosen}"), elements.errors_as_messages():
        _show_lesson(*_LESSONS[chosen])

    def go(label: str, lesson: str, **look: Any) -> None:
        st.button(
            label, on_click=keep, kwargs={"lesson": lesson, **dict.fromkeys(controls)}, **look
        )

    order, place = list(tabs), list(tabs).index(chosen)
    with st.container(horizontal=True):
        if place:
            go("Back", order[place - 1], icon=":material/arrow_back:")
        st.space("stretch")
        for following in order[place + 1 : place + 2]:
            look = {"icon": ":material/arrow_forward:", "icon_position": "right", "type": "primary"}
            go(f"Next: {tabs[following]}", following, **look)


def _show_lesson(lesson: Lesson, scene: Callable[..., Scene]) -> None:
    jobs = [_job(str(Store().home), lesson.stage)] if lesson.stage else []
    if jobs and not wait_for(jobs[0]):
        if jobs[0].status.active:
            st.caption("This happens once. The result is kept for everyone who opens the lesson.")
        return
    card = st.container(border=True)
    left, right = card.columns([11, 9], gap="medium", vertical_alignment="center")
    with left.container(key="lesson_control"):
        sentence, figure, *clicks = scene(*jobs, elements.is_narrow())
    right.container(key="lesson_result").markdown(elements.safe(sentence))
    with st.container(key=f"picture_{lesson.address}"):
        elements.show_chart(figure, alt=lesson.alt, **dict(*clicks) or {"key": lesson.address})
    st.container(key="lesson_intro").markdown(lesson.idea)
    st.markdown(f":material/touch_app: **Try it.** {lesson.suggestion}")
    st.expander("The arithmetic").markdown(lesson.arithmetic)


@st.cache_resource(show_spinner=False, validate=lambda job: job.run.folder.exists())
def _job(home: str, stage: str) -> Job:
    return compute.lesson_job(Store(), stage)


@st.cache_resource(max_entries=8, show_spinner=False)
def _forming_figure(folder: str, choice: int, narrow: bool, _job: Job) -> go.Figure:
    return charts.forming_figure(_job.result, choice, narrow)


def _pick(label: str, name: str, options: Sequence[str], first: int) -> int:
    """The position of the chosen option."""
    binding = kept(name, options, options[first])
    chosen = st.segmented_control(label, options, required=True, width="stretch", **binding)
    return options.index(chosen)


def _slider(label: str, name: str, first: float, within: tuple[float, float], **more: Any) -> float:
    binding = kept(name, default=first, within=within)
    tenths: dict[str, Any] = {"step": 0.1, "format": "%.1f"} if isinstance(first, float) else {}
    return st.slider(label, within[0], within[1], **binding, **tenths, **more)


@Lesson(
    "tree",
    "Tree",
    "A decision tree as a network",
    alt="One point's values in each layer, and the four regions that the network makes",
    idea="""A tree asks *is x1 above a?* and *is x2 above d?* So can a network: a **mask** picks the
column, a **linear layer** measures its distance from the threshold, and **ReLU** keeps the side it
is on. The edges are soft, so training can move them.""",
    suggestion="Raise C until the edges are as hard as a tree's. Then move *a* past the point.",
    arithmetic=r"""
The first branch has weights $(C, -C, 0, 0)$ and biases $(-Ca, Ca, -1, -1)$; the second does the
same for $x_2$ in the last two places. After ReLU their sum is

$$
\big(\,[C(x_1-a)]_+,\ \ [C(a-x_1)]_+,\ \ [C(x_2-d)]_+,\ \ [C(d-x_2)]_+\,\big)
$$

The output layer scores each region by adding its two sides. The softmax of those four scores gives
region I this probability, where $\sigma$ is the sigmoid:

$$
\sigma\big(C(x_1-a)\big) \cdot \sigma\big(C(x_2-d)\big)
$$

The weights here are set by hand, after figure 3 of the TabNet paper. TabNet learns them, and its
masks change from row to row.""",
)
def _tree(narrow: bool) -> Scene:
    width = 98 if narrow else 140
    with st.container(horizontal=True):
        tree = by_hand.Tree(
            a=_slider("Threshold a", "a", 0.3, (-1.5, 1.5), width=width),
            d=_slider("Threshold d", "d", -0.3, (-1.5, 1.5), width=width),
            sharpness=_slider("Sharpness C", "sharpness", 4, (1, 30), width=width),
        )
    return by_hand.tree_sentence(tree), by_hand.tree_figure(tree, narrow)


@Lesson(
    "sparsemax",
    "Sparsemax",
    "Softmax, entmax and sparsemax",
    alt="Five scores with two thresholds, and the masks of softmax, entmax and sparsemax",
    idea="""Each step gives every column a score, and must turn the scores into a mask that adds up
to 1. **Softmax** leaves a little for everyone. **Sparsemax** lowers a line until the parts above it
add up to 1, and a column under the line gets exactly 0. **Entmax** lies between the two.""",
    suggestion="Put one score a full point ahead, and sparsemax gives it the whole mask.",
    arithmetic=r"""
| | Mask entry for the score $z_i$ | Exactly 0 when |
|---|---|---|
| Softmax | $e^{z_i} / \sum_j e^{z_j}$ | never |
| Entmax (α = 1.5) | $\big(\max(z_i - \tau, 0) / 2\big)^2$ | $z_i \le \tau$ |
| Sparsemax | $\max(z_i - \tau, 0)$ | $z_i \le \tau$ |

Each threshold $\tau$, a dashed line in the picture, is the one at which its mask adds up to 1. For
sparsemax that is the sum of the kept scores, less 1, divided by how many are kept. Only differences
count: add the same amount to every score and no mask changes.""",
)
def _selection(narrow: bool) -> Scene:
    with st.container(horizontal=True):
        scores = [
            _slider(name, name, first, (0.0, by_hand.TOP_SCORE), width=98 if narrow else 78)
            for name, first in {"x1": 2.4, "x2": 2.0, "x3": 1.3, "x4": 0.9, "x5": 0.3}.items()
        ]
    selection = by_hand.select(scores)
    return by_hand.selection_sentence(selection), by_hand.selection_figure(selection, narrow)


@Lesson(
    "prior",
    "Prior",
    "The prior and γ: why later steps look elsewhere",
    alt="The prior, the scaled scores and the mask of three steps",
    idea="""The **prior** remembers which columns have been used. It starts at 1, and after each
step it is multiplied by *γ − mask*. The three steps here are given the very same scores, so
whatever changes from mask to mask is the prior's doing.""",
    suggestion="At γ = 1 a used column is held back most. Raise γ until the steps stop moving on.",
    arithmetic=r"""
$$
M_i = \operatorname{sparsemax}(P_{i-1} \cdot \text{scores}_i), \qquad
P_i = P_{i-1} \cdot (\gamma - M_i), \qquad P_0 = 1
$$

A large γ makes $\gamma - M$ nearly the same for all columns, so none is held back. It also scales
every score up, which sharpens the later masks. Each step is drawn on its own scale, and the dashed
line is sparsemax's threshold.

In a trained network each step computes its own scores, for each row, so the prior is a nudge and
not a ban. Even a prior of 0 only makes a score 0, which still wins if the others are negative.""",
)
def _prior(narrow: bool) -> Scene:
    gamma = _slider("γ, how freely columns are reused", "gamma", 1.0, (1.0, 3.0))
    steps = by_hand.run_steps((4.0, 3.5, 2.7, 2.5, 2.3, 2.1), gamma)
    return by_hand.prior_sentence(steps), by_hand.prior_figure(steps, narrow)


@Lesson(
    "transformer",
    "Transformer",
    "Inside the feature transformer",
    alt="The whole network, and the values inside the chosen part of its first step",
    idea="""The masked columns go through a **feature transformer**: four GLU layers, in which one
half of the values gates the other. Two are shared by all steps, and two are the step's own. The
result is split into ***d***, the step's say in the output, and ***a***, which picks the next
mask.""",
    suggestion="Go through the parts in order, and check any column of numbers by hand.",
    arithmetic=r"""
$$
(v, g) = \operatorname{BN}(W h), \qquad \operatorname{GLU}(h) = v \cdot \sigma(g), \qquad
h \leftarrow \big(h + \operatorname{GLU}(h)\big) \cdot \sqrt{0.5}
$$

Adding two independent signals of the same size doubles the variance, and $\sqrt{0.5}$ halves it
again, so values do not grow from layer to layer. The first layer changes the width, and so has
nothing to add to. *linear(h)* in the picture includes the batch norm BN, which each step has for
itself even in a shared layer. The output is a linear layer on $\sum_i \operatorname{ReLU}(d_i)$.

The numbers were recorded as a TabNet predicted one penguin that it had not seen. It is the network
of the paper, with three steps and four values each in $d$ and $a$. The default network on the Train
page differs in its sizes and in how it embeds a column.""",
    stage="lesson_layers",
)
def _layers(job: Job, narrow: bool) -> Scene:
    part = charts.PARTS[_pick("Follow one row through step 1", "part", charts.PARTS, 2)]
    figure = charts.layers_figure(job.result, job.run.spec.columns, part, narrow)
    return charts.layers_sentence(job.result, part), figure


@Lesson(
    "training",
    "Training",
    "Masks forming, epoch by epoch",
    alt="Each step's mask and their aggregate after every epoch, beside the true features",
    idea="""In the table Syn4 we know the answer: x11 is a switch. Where it is negative, x1 and x2
decide the class; elsewhere x3 to x6 do. Nobody tells TabNet this. Press **Play** to watch its masks
find out. The **sparsity weight** adds a penalty for spreading a mask over many columns.""",
    suggestion="Scrub to where the halves come apart. Then raise the weight, and watch the AUC.",
    arithmetic=r"""
$$
\text{loss} = \text{cross-entropy} + \lambda \cdot \operatorname{mean}_{\text{steps, rows}}
\Big(-\sum_j M_j \log M_j\Big)
$$

The penalty is the entropy of a mask: 0 when one column has it all. Its weight λ comes in gradually.
The aggregate averages the steps' masks, each by the size of its $\operatorname{ReLU}(d)$.

Each weight trains one network from the same start, slowly enough to watch. The picture shows
test rows in the order of x11; the figures under it cover all test rows, and AUC the validation
rows. x11 can stay faint although it matters: the masks are computed from all columns, so it can
steer them without being in them.""",
    stage="lesson_forming",
)
def _forming(job: Job, narrow: bool) -> Scene:
    weights = [f"{weight:g}" for weight in job.result.weights]
    choice = _pick("Sparsity weight λ", "weight", weights, 2)
    sentence = charts.forming_sentence(job.result, choice)
    return sentence, _forming_figure(str(job.folder), choice, narrow, job)


@Lesson(
    "pretraining",
    "Pretraining",
    "Pretraining: filling in hidden cells",
    alt="Rows of penguins, with TabNet's guess and the true value in each hidden cell",
    idea="""TabNet can learn from a table that has no target: it hides cells at random, and guesses
them from the rest of the row. To guess well it must learn how the columns go together, which can be
a head start when labels are few. The coloured cells were hidden, and hold its guesses.""",
    suggestion="Click a cell to hide or show it. Hide more of a row, and its guesses change.",
    arithmetic=rf"""
With $S = 1$ for a hidden cell, the encoder reads $(1 - S) \cdot f$ and starts from the prior
$1 - S$, and a hidden cell gets no attention at all. A decoder turns every step's $d$ back into
columns. The loss counts hidden cells only: squared error over the column's variance for a number,
and cross-entropy for a category.

The picture shows the first few of the penguins that were kept out of training. A guess counts as
close (✓) if it is the right category, or within {compute.CLOSE} standard deviations of the right
number. The typical value is the column's median or its commonest category. Lengths are in
millimetres, and mass in grams.""",
    stage="lesson_filling",
)
def _filling(job: Job, narrow: bool) -> Scene:
    subject = current.load_subject(job.run)
    seen, unseen = compute.seen_and_unseen(subject.table, subject.problem)
    binding = kept("hidden", default=25, within=(0, 90), resets=["flipped"])
    percent = st.slider("Cells hidden", 0, 90, step=5, format="%d%%", **binding)
    flipped = set(asked("flipped", range(unseen.size), []))
    hidden = compute.hide_cells(unseen.shape, percent / 100, flipped)
    filling = compute.fill_in(subject.model("pretrainer"), seen, unseen, hidden)
    # A chart that takes clicks keeps its first drawing for as long as it keeps its key.
    key = f"cells_{zlib.crc32(hidden.tobytes())}"

    def flip() -> None:
        clicked = {point["customdata"] for point in st.session_state[key].selection.points}
        keep(flipped=sorted(flipped ^ clicked) or None)

    clicks = {"key": key, "on_select": flip, "selection_mode": "points"}
    return charts.filling_sentence(filling), charts.filling_figure(filling, narrow), clicks


@Lesson(
    "methods",
    "Other methods",
    "SAN, mutual information and ReliefF",
    alt="The two classes, TabNet's and SAN's attention, and two methods' scores for six columns",
    idea="""Only x1 and x2 matter here. **SAN** attends once, with softmax, so no column ever gets
0; TabNet's sparsemax can switch one off. **Mutual information** looks at one column at a time, and
in a pure interaction either column alone tells nothing. **ReliefF** compares each row with its
nearest neighbours, which agree on the other column, so it still sees the pair.""",
    suggestion="At 100%, pick any x1 in the first plot: both classes are as common above it.",
    arithmetic=r"""
Six columns are drawn evenly from −1 to 1. With the interaction $t$, the class is the sign of
$(1 - t)(x_1 + x_2) + t\,x_1 x_2$. Both networks are trained afresh for each $t$, and the picture
shows test rows.

| Method | What it computes |
|---|---|
| TabNet | the steps' sparsemax masks, averaged by each step's say in the decision |
| SAN | $\operatorname{softmax}(W x + b)$, averaged over its heads |
| Mutual information | $H(y) - H(y \mid x_j)$ in nats, less what chance gives |
| ReliefF | the mean difference in $x_j$ to near rows of the other class, less that to one's own |

At $t = 1$ the class is even odds for every $x_1$, so $H(y \mid x_1) = H(y)$. But among rows that
are close in $x_2$, those of the other class lie across $x_1 = 0$, and ReliefF counts that gap.""",
    stage="lesson_rivals",
)
def _rivals(job: Job, narrow: bool) -> Scene:
    blends = [f"{blend:.0%}" for blend in job.result.blends]
    choice = _pick("Interaction: from x1 + x2 to x1 × x2", "interaction", blends, -1)
    sentence = charts.rivals_sentence(job.result, choice)
    return sentence, charts.rivals_figure(job.result, choice, narrow)


@Lesson(
    "paths",
    "Paths",
    "A decision tree beside TabNet's steps",
    alt="The first questions of a decision tree, beside the commonest paths through TabNet's steps",
    idea="""Both look at one column first, and let what they find decide where to look next. A
**tree** asks a question with two answers, and all rows in a box get the same prediction. A **step**
opens a few cells and reads their exact values, so each row gets its own. A box shows the mean
prediction of the rows that reach it.""",
    suggestion="Compare the scores at 1, 2 and 3. Open a run of your own, and it is offered here.",
    arithmetic=r"""
The tree is scikit-learn's, grown on the same training rows, with at least 2% of them in a leaf. It
picks each question to leave the purest groups, or the least squared error.

A step's attention scores every unopened column from the cells that are open so far, and opens the
best: one at step 1, two at step 2, then three. So an unopened cell has exactly no influence, as in
a tree. The rules in TabNet's boxes are not part of the network. They are found afterwards, to
divide the rows in two by what they open next and by their prediction so far.""",
    stage="masks",
)
def _paths(job: Job, narrow: bool) -> Scene:
    runs = {"Penguins": job.run}
    if (own := current.current_run()) and (masks := own.job(collect_masks)).status.done:
        runs |= {"Your run": own} if masks.result.paths else {}
    with st.container(horizontal=True):
        depth = _pick("Questions, or steps", "depth", ["1", "2", "3"], 2) + 1
        chosen = _pick("Table", "rows_of", list(runs), -1) if len(runs) > 1 else 0
    sentence, boxes = tree_beside_steps(current.load_subject(list(runs.values())[chosen]), depth)
    return sentence, flow_chart(boxes, narrow)
