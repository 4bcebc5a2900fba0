"""Why a column was not used, by its code."""

from iolopt.audience import option


def why_unused(code: str, other: str = "") -> str:
    """`other` is the header that was read instead, or the name that the column could have."""
    match code:
        case "maybe-acuity":
            return _if_it_is("corrected distance acuity after surgery", "acuity")
        case "maybe-surgery-date":
            return _if_it_is("the date of surgery", "surgery_date")
        case "maybe-refraction-date":
            return _if_it_is("the date of the refraction", "refraction_date")
        case "displaced":
            return f"set aside by {option('columns')}"
        case "rival":
            return f"'{other}' was read instead"
        case "misfit":
            return f"its values are impossible for {other}"
        case "unknown-word":
            return f"it could be {other}, but its brackets hold an unknown word"
        case "undecided" | "resembles":
            return f"it could be {other}: see {option('columns')}"
    return PLAIN_REASONS[code]


def _if_it_is(what: str, name: str) -> str:
    return f"if it is {what}, give it as {option('columns', {name: 'HEADER'})}"


PLAIN_REASONS = {
    "": "",
    "before": "from before surgery",
    "after": "after surgery",
    "planned": "planned or predicted",
    "prediction": "a prediction",
    "ignored": "ignored on request",
    "total-k": "total keratometry is neither the front nor the back surface",
    "axis": "an axis",
    "unaided-acuity": "not corrected distance acuity; only audit shows it",
    "other-acuity": "not corrected distance acuity",
    "corneal-power": "by its size, the cornea's mean power",
}
