"""Lesson: masks forming on Syn4."""

from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.screen import is_narrow
from tabnet_core.features.learn.charts.forming import forming_figure, forming_sentence
from tabnet_core.features.learn.page import frame
from tabnet_core.features.learn.page.training import when_trained

_INTRO = """In the table Syn4 we know the answer: x11 is a switch. Where it is negative, x1 and x2
decide the class; elsewhere x3 to x6 do. Nobody tells TabNet this. Press **Play** to watch its masks
find out. The **sparsity weight** adds a penalty for spreading a mask over many columns."""
_TRY = "Scrub to where the two halves come apart. Then raise the weight, and watch the AUC."
_ARITHMETIC = r"""
$$
\text{loss} = \text{cross-entropy} + \lambda \cdot \operatorname{mean}_{\text{steps, rows}}
\Big(-\sum_j M_j \log M_j\Big)
$$

The penalty is the entropy of a mask: 0 when one column has it all. Its weight λ comes in gradually.
The aggregate averages the steps' masks, each by the size of its $\operatorname{ReLU}(d)$.

Each weight trains one network from the same start, slowly enough to watch. The picture shows
test rows in the order of x11; the figures under it cover all test rows, and AUC the validation
rows. x11 can stay faint although it matters: the masks are computed from all columns, so it can
steer them without being in them."""


def show() -> None:
    forming = when_trained("lesson_forming", lambda job: job.result)
    if forming is None:
        return
    with frame.control() as result:
        weights = [f"{weight:g}" for weight in forming.weights]
        choice = frame.pick("Sparsity weight λ", weights, 2, "sparsity")
    frame.conclude(result, forming_sentence(forming, choice))
    alt = "Each step's mask and their aggregate after every epoch, beside the true features"
    show_chart(forming_figure(forming, choice, is_narrow()), key="picture_training", alt=alt)
    frame.explain(_INTRO, _TRY, _ARITHMETIC)
