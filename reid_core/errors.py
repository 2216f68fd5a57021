"""The one exception that is meant for users."""

from reid_core.terms import Sentence


class NabiError(Sentence, Exception):
    """A refusal, as one sentence that names its cause."""

    def __init__(self, sentence: str, **values: object) -> None:
        super().__init__(sentence.format(**values))
        self.sentence = sentence
        self.values = values
