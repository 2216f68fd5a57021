"""The one exception that is meant for users."""


class NabiError(Exception):
    """A refusal, as one sentence that names its cause.

    The sentence stays apart from its values, so that a page can look it up in another language.
    """

    def __init__(self, sentence: str, **values: object) -> None:
        super().__init__(sentence.format(**values))
        self.sentence = sentence
        self.values = values
