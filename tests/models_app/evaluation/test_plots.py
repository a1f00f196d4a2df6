from xml.etree import ElementTree

import numpy as np
import pytest

from models_app.engines.protocol import Target
from models_app.evaluation import plots
from models_app.evaluation.curves import Draw, summarise
from models_app.evaluation.metrics import scores

NAME = '<script>"a" & b\x0c'
TRUTH = np.array([[1, 0], [0, 1], [1, 0], [0, 1]], dtype=bool)
PROBABILITIES = np.array([[0.9, 0.1], [0.6, 0.4], [0.5, 0.5], [0.2, 0.8]])


def words(svg):
    root = ElementTree.fromstring(svg)
    assert not any("style" in each.attrib or each.tag.endswith(("style", "script")) for each in root.iter())
    return " ".join(root.itertext())


@pytest.mark.parametrize("plot", [plots.roc, plots.precision_recall, plots.calibration])
def test_a_plot_names_each_answer_as_text_with_its_positives(plot):
    target = Target("t", (NAME, "no"))
    shown = words(plot(scores(TRUTH, PROBABILITIES, target, "abcd", draws=0)))
    assert NAME[:-1] in shown and "n = 2" in shown
    assert "needs items with and without" in words(plot(scores(TRUTH[:1], PROBABILITIES[:1], target, "a")))


def test_a_learning_curve_is_drawn_from_the_first_draw_on():
    arrived = [
        Draw(25, 0, 25, None, "Too few."),
        Draw(50, 0, 50, 0.7),
        Draw(50, 1, 50, 0.8),
        Draw(400, 0, 400, 1),
    ]
    shown = [words(plots.learning_curve({NAME: summarise(arrived[:count])})) for count in range(5)]
    assert ["No draw has a score" in each for each in shown] == [True, True, False, False, False]
    assert "400" in shown[-1] and "Goal 0.95" in shown[-1]
