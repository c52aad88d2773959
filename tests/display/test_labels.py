import pytest

from tabnet_core.display.labels import axis_labels, duration, plain, shorten


def test_markup_and_templates_stay_text():
    assert plain('<a href="x">%{y}</a>\n$a$') == '&lt;a href="x"&gt;&#37;{y}&lt;/a&gt; &#36;a&#36;'


def test_long_names_keep_both_ends_and_chinese_counts_double():
    assert shorten("temperature_of_the_sensor_number_17", 15) == "temperatu…er_17"
    assert shorten("一二三四五六七八九十", 12) == "一二三…九十"


def test_labels_stay_apart_when_their_short_forms_meet():
    names = [f"{'a' * 40}{middle}{'z' * 40}" for middle in range(3)] + ["x", "x (2)", "x "]
    assert len(set(axis_labels(names))) == len(names)


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (0.0123, "12 ms"),
        (0.0999, "0.1 s"),
        (9.99, "10 s"),
        (59.7, "1 min 0 s"),
        (3900, "1 h 5 min"),
    ],
)
def test_durations(seconds, said):
    assert duration(seconds) == said
