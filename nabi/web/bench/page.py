"""What every part of the bench shares: the gallery, the texts, and the two ways to wire a component."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import gradio as gr
from gradio.blocks import Block
from gradio.components import Component
from starlette.requests import Request

from gallery.gallery import Gallery
from gallery.store.consent import Consent, Unconfirmed
from gallery.store.error_messages import explain
from gallery.store.history.staleness import Stale
from gallery.store.history.versions import Version
from gallery.store.roles import Permission, Person
from nabi.texts import Texts
from nabi.web.rendering import render
from nabi.web.site import Site
from trainer.runs import Runs, Status

Updates = dict[Block, Any]
# The first button declines, so Enter agrees to nothing.
FOCUS_ON_QUESTION = """(attempt) => {
  if (attempt) setTimeout(() => document.querySelector("#question button")?.focus({ preventScroll: true }), 100);
}"""


@dataclass(frozen=True)
class Done:
    """What an action has to say, and new values for its outputs."""

    notice: str = ""
    updates: Updates = field(default_factory=dict)


@dataclass(frozen=True)
class Question:
    """What an action asks first. If the person agrees, its `then` is called with these values."""

    markup: str
    agree: str  # the button's label
    values: list[Any]


Act = Callable[..., Done | Question]


@dataclass(frozen=True)
class Attempt:
    """An action as the person gave it. While a question is open, the browser holds it."""

    number: int  # of the action, among the page's
    values: list[Any]
    seen: str  # the gallery's version that the page showed
    agreed: list[str] = field(default_factory=list)


class Page:
    """The server keeps nothing about a tab, so one that is open outlives a restart."""

    def __init__(self, site: Site, t: Texts, blocks: gr.Blocks) -> None:
        self.gallery = site.gallery
        self.t = t
        self.blocks = blocks
        self._actions: list[Act] = []
        self._action_outputs: list[Block] = []
        self.drawn = kept_in_browser()  # a Stamp; each new value draws the views again
        self._notice = gr.HTML(elem_id="notice", padding=False)
        self._attempt = kept_in_browser()
        with gr.Column(visible=False, elem_id="question") as self._dialog:
            self._question = gr.HTML(padding=False)
            with gr.Row():
                self._decline = gr.Button(t("Cancel"))
                self._agree = gr.Button(variant="primary")
        self._frame = [
            self.drawn,
            self._notice,
            self._attempt,
            self._dialog,
            self._question,
            self._decline,
            self._agree,
        ]

    @property
    def runs(self) -> Runs:
        return Runs(self.gallery.folder)

    def render(self, template: str, /, **context: Any) -> str:
        return render(self.t, f"bench/{template}", **context)

    def redrawn(self) -> Updates:
        return {self.drawn: Stamp.of(self.gallery).text()}

    def saying(self, text: str, *, is_error: bool = False) -> Updates:
        return {self._notice: self.render("notice", text=text, is_error=is_error, token=secrets.token_hex(4))}

    def view(
        self,
        draw: Callable[..., Updates],
        outputs: Sequence[Block],
        inputs: Sequence[Component] = (),
        on: Sequence[Callable[..., Any]] | None = None,
    ) -> None:
        """Call `draw(*inputs)` when the page opens, after an action and when a run gets on; or only `on` these."""

        def event(*values: Any) -> Any:
            try:
                return draw(*values) or gr.skip()
            except Exception as error:
                return self._refusing(error)

        triggers = [self.drawn.change] if on is None else on
        self._listen(triggers, event, inputs, [*outputs, self._notice], trigger_mode="always_last")

    def action(
        self,
        button: gr.Button,
        act: Act,
        inputs: Sequence[Component] = (),
        outputs: Sequence[Block] = (),
        *,
        then: Act | None = None,
        seen: gr.Textbox | None = None,
    ) -> None:
        """Call `act(person, *inputs)` on a click. A refusal is shown, and a service's question is asked.

        A form that is not drawn again with the views gives `seen`, a text that starts with the version which it shows.
        """
        number = len(self._actions)
        self._actions += [act, then] if then else [act]
        self._action_outputs += outputs

        def event(request: gr.Request, shown: str, *values: Any) -> Updates:
            return self._try(Attempt(number, list(values), seen=shown.partition(" ")[0]), request)

        self._listen(
            [button.click], event, [seen or self.drawn, *inputs], [*self._frame, *outputs], trigger_mode="once"
        )

    def finish(self, tabs: gr.Tabs) -> None:
        """Call this last, when all actions are known."""

        def agree(request: gr.Request, attempt: str) -> Updates:
            return self._try(Attempt(**json.loads(attempt)), request)

        outputs = list(dict.fromkeys([*self._frame, *self._action_outputs]))
        self._listen([self._agree.click], agree, [self._attempt], outputs, trigger_mode="once")
        self._attempt.change(None, self._attempt, js=FOCUS_ON_QUESTION)
        self.view(
            self._afresh,
            [self.drawn, self._dialog, self._attempt],
            on=[self.blocks.load, tabs.change, self._decline.click],
        )

    def _listen(
        self,
        triggers: Sequence[Callable[..., Any]],
        event: Callable[..., Any],
        inputs: Sequence[Component],
        outputs: Sequence[Block],
        trigger_mode: Any,
    ) -> None:
        # Values come as the browser sent them. Nabi checks them itself, and refuses in the reader's language.
        listener = gr.on(
            triggers,
            event,
            list(inputs),
            list(outputs),
            preprocess=False,
            show_progress="hidden",
            trigger_mode=trigger_mode,
        )
        # The guard refused, or the server is away, so only the browser can say it. The comment makes each one new.
        markup = json.dumps(
            self.saying(
                self.t(
                    "Nabi did not take that. "
                    "The connection may be lost, or you may no longer be signed in as an admin. Reload the page."
                ),
                is_error=True,
            )[self._notice]
        )
        listener.failure(None, None, self._notice, js=f"() => {markup} + `<!-- ${{Date.now()}} -->`")

    def _afresh(self) -> Updates:
        return self.redrawn() | {self._dialog: gr.update(visible=False), self._attempt: ""}

    def _refusing(self, error: Exception) -> Updates:
        return self.saying(self.t.say(explain(error)), is_error=True)

    def _try(self, attempt: Attempt, request: gr.Request) -> Updates:
        t = self.t
        try:
            person: Person = cast(Request, request.request).state.person
            person.require(Permission.TRAIN)
            by = person.having_seen(Version.parse(attempt.seen)).agreeing(*map(Consent, attempt.agreed))
            result = self._actions[attempt.number](by, *attempt.values)
        except Stale as stale:
            markup = self.render("question", question=stale, since=stale.since)
            again = replace(attempt, seen=str(self.gallery.version()))
            return self._asking(markup, again, t("Do it anyway"), t("Look again"))
        except Unconfirmed as asked:
            markup = self.render("question", question=asked, since=[])
            again = replace(attempt, agreed=[*attempt.agreed, asked.choices[0]])
            return self._asking(markup, again, t.label(asked.choices[0]), t("Cancel"))
        except Exception as error:
            return self._afresh() | self._refusing(error)
        if isinstance(result, Question):
            then = replace(attempt, number=attempt.number + 1, values=result.values)
            return self._asking(result.markup, then, result.agree, t("Cancel"))
        return self._afresh() | self.saying(result.notice) | result.updates

    def _asking(self, markup: str, if_agreed: Attempt, agree: str, decline: str) -> Updates:
        return {
            self._notice: "",
            self._dialog: gr.update(visible=True),
            self._question: markup,
            self._attempt: json.dumps(vars(if_agreed)),
            self._agree: agree,
            self._decline: decline,
        }


def kept_in_browser() -> gr.Textbox:
    """A text that the page remembers and does not show. Gradio shows a hidden one when its column appears."""
    return gr.Textbox("", container=False, interactive=False, elem_classes="unseen")


@dataclass(frozen=True)
class Stamp:
    version: str  # of the gallery
    going: int  # the id of the run that is going, or 0
    rows: int  # that this run has finished

    @classmethod
    def of(cls, gallery: Gallery) -> "Stamp":
        run = Runs(gallery.folder).latest()
        if run is None or run.status != Status.RUNNING:
            return cls(str(gallery.version()), 0, 0)
        return cls(str(gallery.version()), run.id, len(run.result.rows))

    @classmethod
    def parse(cls, text: str) -> "Stamp":
        version, going, rows, _ = text.split()
        return cls(version, int(going), int(rows))

    def text(self) -> str:
        """Never the same twice, so that the browser always sees a change."""
        return f"{self.version} {self.going} {self.rows} {secrets.token_hex(4)}"
