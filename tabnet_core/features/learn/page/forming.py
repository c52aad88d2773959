"""Lesson: masks forming on Syn4."""

from tabnet_core.features.learn.charts.forming import forming_figure, forming_sentence
from tabnet_core.features.learn.page.frame import Lesson, Scene, pick
from tabnet_core.runs.job import Job

_ALT = "Each step's mask and their aggregate after every epoch, beside the true features"
_IDEA = """In the table Syn4 we know the answer: x11 is a switch. Where it is negative, x1 and x2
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


def _scene(job: Job, narrow: bool) -> Scene:
    choice = pick("Sparsity weight λ", [f"{weight:g}" for weight in job.result.weights], 2)
    return Scene(forming_sentence(job.result, choice), forming_figure(job.result, choice, narrow))


LESSON = Lesson(_scene, _ALT, _IDEA, _TRY, _ARITHMETIC, stage="lesson_forming")
