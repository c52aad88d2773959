"""Both models' predictions for the test rows."""

import streamlit as st

from tabnet_core.display.page.address import kept
from tabnet_core.display.page.elements import errors_as_messages, is_narrow, safe, show_chart
from tabnet_core.features.comparison.charts import classes, regression
from tabnet_core.features.comparison.page.parts import section
from tabnet_core.features.comparison.view import View
from tabnet_core.measures.metrics import positive_class

_CURVES = {
    "roc": ("ROC", classes.roc_chart),
    "pr": ("Precision–recall", classes.precision_recall_chart),
    "calibration": ("Calibration", classes.calibration_chart),
}


def show_predictions(view: View) -> None:
    if not view.problem.is_classification:
        _show_errors(view)
        return
    if len(view.problem.classes) > 2:
        section("Which classes are confused")
        figure = classes.confusion_chart(view, narrow=is_narrow())
        show_chart(figure, key="all_classes", alt="Confusion matrices.")
    if len(view.problem.classes) > classes.MOST_CLASSES_SHOWN:
        st.caption(f"The {classes.MOST_CLASSES_SHOWN} most common classes.")
    _show_one_class(view)


def _show_errors(view: View) -> None:
    section("Predicted against actual", regression.errors_sentence(view))
    show_chart(regression.predictions_chart(view), key="predicted", alt="Predicted against actual.")
    section("Residuals")
    show_chart(regression.residuals_chart(view), key="residuals", alt="Errors against predictions.")
    sample = f"{regression.MOST_POINTS:,} of {len(view.y):,} test rows. "
    st.caption(
        (sample if len(view.y) > regression.MOST_POINTS else "")
        + "A bend in the residuals is a pattern that the model missed; a funnel means that errors "
        "grow with the prediction."
    )


@st.fragment
@errors_as_messages()
def _show_one_class(view: View) -> None:
    names = [str(label) for label in view.problem.classes]
    section("Finding one class")
    left, right = st.columns([1, 2], gap="medium")
    first = positive_class(view.problem) if len(names) == 2 else int(view.y.min())
    code = names.index(left.selectbox("Class", names, **kept("class", names, names[first])))
    threshold = right.slider(
        "Threshold",
        0.0,
        1.0,
        help="A row is flagged when its probability of the class is at least this. "
        "The scores above always take the most likely class.",
        **kept("threshold", default=0.5, within=(0, 1)),
    )
    sought = classes.Sought.of(view, code, threshold)
    st.markdown(safe(sought.sentence()))
    for column, (key, (title, chart)) in zip(st.columns(3), _CURVES.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            show_chart(chart(sought), key=key, alt=f"{title} curves of both models.")
    show_chart(classes.threshold_chart(sought), key="confusion", alt="Confusion at the threshold.")
    if view.run.spec.balance_classes:
        st.caption("Classes were balanced, so both models overstate the chance of rare ones.")
