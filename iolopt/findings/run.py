from iolopt.findings import Finding, Note


class Said(Note):
    text: str


class Warned(Finding):
    text: str
