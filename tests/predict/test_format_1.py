"""A model.json of format 1, from simulated eyes. Every release must open it and predict what it did then."""

from pathlib import Path

import pandas as pd

from iolopt import predict

FOLDER = Path(__file__).parent / "format_1"


def test_a_model_of_format_1_predicts_as_when_it_was_saved():
    expected = pd.read_csv(FOLDER / "predictions.csv")
    found = pd.DataFrame(predict(FOLDER / "eyes.csv", fitted=FOLDER / "model.json").predictions)
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=0, atol=1e-7)
