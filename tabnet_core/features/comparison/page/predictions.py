"""Both models' predictions for the test rows."""

import numpy as np
import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.figures import show_chart
from tabnet_core.display.page.text import safe, show_note
from tabnet_core.features.comparison.charts import classes as class_charts
from tabnet_core.features.comparison.charts import regression
from tabnet_core.features.comparison.page.view import View, section
from tabnet_core.measures.metrics import positive_class


def show_predictions(view: View) -> None:
    if not view.problem.is_classification:
        _show_errors(view)
        return
    if len(view.problem.classes) > 2:
        _show_all_classes(view)
    _show_one_class(view)


def _show_errors(view: View) -> None:
    problem, outputs, target = view.problem, view.outputs, view.run.spec.target
    section("Predicted against actual", regression.errors_sentence(problem, outputs))
    figure = regression.predicted_against_actual_chart(problem, outputs, target)
    show_chart(figure, key="predicted", alt="Predicted against actual values, for each model.")
    section("Residuals")
    figure = regression.residuals_chart(problem, outputs, target)
    show_chart(figure, key="residuals", alt="Errors against predicted values, for each model.")
    rows = len(problem.split.test)
    st.caption(
        f"{min(rows, regression.MOST_POINTS):,} of {rows:,} test rows. A bend in the residuals is "
        "a pattern that the model missed; a funnel means that errors grow with the prediction."
    )


def _show_all_classes(view: View) -> None:
    problem = view.problem
    section("Which classes are confused")
    predicted = {name: outputs.argmax(1) for name, outputs in view.outputs.items()}
    figure = class_charts.confusion_chart(problem.y[problem.split.test], predicted, problem.classes)
    show_chart(figure, key="all_classes", alt="Confusion matrices over all classes.")
    if len(problem.classes) > class_charts.MOST_CLASSES_SHOWN:
        st.caption(f"The {class_charts.MOST_CLASSES_SHOWN} most common classes.")


@st.fragment
def _show_one_class(view: View) -> None:
    problem = view.problem
    names, y = [str(label) for label in problem.classes], problem.y[problem.split.test]
    section("Finding one class")
    left, right = st.columns([1, 2], gap="medium")
    first = positive_class(problem) if len(names) == 2 else int(y.min())
    sought = names.index(left.selectbox("Class", names, **kept("class", names, names[first])))
    threshold = right.slider(
        "Threshold",
        0.0,
        1.0,
        step=0.01,
        help="A row is flagged when its probability of the class is at least this. "
        "The scores above always take the most likely class.",
        **kept("threshold", default=0.5, within=(0, 1)),
    )
    member = y == sought
    if member.all() or not member.any():
        show_note(
            "These charts need test rows both of this class and of another. Choose another class."
        )
        return
    chances = {name: outputs[:, sought] for name, outputs in view.outputs.items()}
    st.markdown(safe(class_charts.threshold_sentence(member, chances, threshold)))
    figures = {
        "ROC": class_charts.roc_chart(member, chances, threshold),
        "Precision–recall": class_charts.precision_recall_chart(member, chances, threshold),
        "Calibration": class_charts.calibration_chart(member, chances),
    }
    for column, key, title in zip(
        st.columns(3), ("roc", "pr", "calibration"), figures, strict=True
    ):
        with column:
            st.markdown(f"**{title}**")
            show_chart(figures[title], key=key, alt=f"{title} curves of both models.")
    rest = names[1 - sought] if len(names) == 2 else "(any other)"
    missed = {name: (chance < threshold).astype(int) for name, chance in chances.items()}
    figure = class_charts.confusion_chart(np.where(member, 0, 1), missed, [names[sought], rest])
    show_chart(figure, key="confusion", alt="Confusion matrices at the chosen threshold.")
    if view.run.spec.balance_classes:
        st.caption(
            "Classes were balanced, so both models overstate the rarer classes' probability."
        )
