"""What each standard property means if it is true, if it is false, and while it is undecided."""

_MEANINGS = {
    "deadlock-free": (
        "The {0} never gets stuck.",
        "The {0} can get stuck.",
        "the {0} can get stuck",
    ),
    "assertions": (
        "No assertion fails, no index is out of range, and nothing is divided by zero.",
        "An assertion can fail, an index can be out of range, or there can be a division by zero.",
        "an assertion can fail",
    ),
    "livelock-free": (
        "The {0} cannot go on for ever without progress.",
        "The {0} can go on for ever without progress.",
        "the {0} can go on for ever without progress",
    ),
    "acceptance-free": (
        "No run passes an accept label again and again.",
        "A run passes an accept label again and again.",
        "a run passes an accept label again and again",
    ),
    "all-reached": (
        "Each statement is executed on some run.",
        "Some statements are never executed.",
        "each statement is executed",
    ),
    "workflow-net": (
        "The net leads from one start to one end.",
        "The net does not have the shape of a workflow.",
        "this is a workflow net",
    ),
    "bounded": (
        "Tokens cannot pile up without limit.",
        "Tokens can pile up without limit.",
        "tokens can pile up",
    ),
    "option-to-complete": (
        "Whatever has happened, a case can still come to its end.",
        "A case can get to where it can never come to a clean end.",
        "a case can always come to its end",
    ),
    "proper-completion": (
        "A case that ends leaves nothing behind.",
        "A case can end and leave tokens behind.",
        "a case can leave tokens behind",
    ),
    "no-dead-transitions": (
        "Each transition fires in some case.",
        "Some transitions can never fire.",
        "each transition can fire",
    ),
    "sound": ("The workflow is sound.", "The workflow is not sound.", "the workflow is sound"),
}


def standard_meaning(name: str, verdict: bool | None, kind: str) -> str:
    """Empty if no standard property has the name. `kind` is what to call the model."""
    if name not in _MEANINGS:
        return ""
    true, false, question = _MEANINGS[name]
    sentence = {True: true, False: false, None: f"Whether {question} is not known."}[verdict]
    return sentence.format(kind)
