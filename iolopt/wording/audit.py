"""Why an eye missed, in a few words."""

SWITCHED = "the two eyes' lenses, biometry or refractions look swapped"
PROMISE_FOR_ANOTHER = "the eye ended near its target, and the prediction looks like another power's"
UNNATURAL = "the cornea is unlikely to be natural"
SIGN = "the refraction would fit with the other sign"
POOR_ACUITY = "it sees less than 6/12, so its refraction is unsure"


def other_lens(recorded: float, weaker_by: float) -> str:
    return (
        f"the recorded {recorded:g} D explains it; the promise fits about {round(2 * (recorded + weaker_by)) / 2:g} D"
    )


def beyond_chance(stronger_by: float) -> str:
    lens = f"{abs(stronger_by):.1f} D {'stronger' if stronger_by > 0 else 'weaker'}"
    return f"beyond chance: a lens {lens} than planned would fit, or a mistyped value"


def formula_fails(dioptres: float) -> str:
    return f"the formula is {dioptres:+.2f} D off in such eyes here"


def constant_off(dioptres: float) -> str:
    return f"all eyes with this lens and biometer end {dioptres:+.2f} D off"
