from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias, get_args

from annotated_types import Interval

InputName: TypeAlias = Literal["astigmatism", "acd", "lt", "cct", "wtw", "back_ratio", "sex", "elp_ml"]


@dataclass(frozen=True)
class ElpSettings:
    """The settings of `elp-ml`."""

    folds: Annotated[int, Interval(ge=2, le=20)] = 5
    test_share: Annotated[float, Interval(ge=0.05, le=0.5)] | None = None  # one split in place of the folds
    one_eye_per_patient: bool = False  # among the held-out eyes
    score_fallback: bool = True  # a held-out eye's inputs are held within the training ranges, as in `predict`
    inputs: tuple[InputName, ...] = get_args(InputName)  # beside AL and the corneal radius
    learning_curve: bool = True
