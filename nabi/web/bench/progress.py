"""The run that is going, with its curves, at the bottom of every tab. A timer follows it, and touches no control."""

from collections.abc import Mapping, Sequence

import gradio as gr

from gallery.store.roles import Person
from nabi.texts import Texts
from nabi.web.bench.charts import Axis, Line, LineChart, colour_of, showing_plots
from nabi.web.bench.page import Done, Page, Stamp, Updates
from nabi.web.bench.report.curves import PERCENT, WHOLE
from nabi.web.bench.wording import cost, headline
from trainer.evaluation.results import Curves
from trainer.jobs import background
from trainer.jobs.progress import Stage
from trainer.runs import Run, Status

TICK_SECONDS = 1

MOST_POINTS = 300  # they are sent each second, and a run may have 100,000 steps


class Progress:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._starters: list[gr.Button] = []
        self._timer = gr.Timer(TICK_SECONDS, active=False)
        with gr.Row(visible=False, variant="panel", elem_id="progress") as self._panel:
            self._bar = gr.HTML(padding=False, min_width=160)
            self._cancel = gr.Button(page.t("Cancel"), scale=0, min_width=100, size="md")

    def start_button(self, label: str, *, is_primary: bool = True) -> gr.Button:
        """A button that is off until the page has loaded, and while a run is going."""
        self._starters.append(gr.Button(label, variant="primary" if is_primary else "secondary", interactive=False))
        return self._starters[-1]

    def finish(self) -> None:
        """Call this below the tabs. The curves go there, so that no control moves when they appear."""
        page = self.page
        with gr.Column(visible=False) as self._below:
            self._curves = LiveCurves(page.t)
        moving = [self._bar, *self._curves.outputs]
        page.view(self._draw, [self._panel, self._below, self._timer, *moving, *self._starters], [page.drawn])
        page.view(self._tick, [page.drawn, *moving], [page.drawn], on=[self._timer.tick])
        page.action(self._cancel, self._stop, [page.drawn])

    def _draw(self, drawn: str) -> Updates:
        """It goes by the stamp, so the timer stops only once every view has been drawn after the run's end."""
        run_id = Stamp.parse(drawn).going
        is_going = bool(run_id)
        updates: Updates = {button: gr.update(interactive=not is_going) for button in self._starters}
        updates |= {self._panel: gr.update(visible=is_going), self._below: showing_plots(is_going)}
        updates[self._timer] = gr.update(active=is_going)
        return updates | self._moving(self.page.runs.get(run_id)) if is_going else updates

    def _tick(self, drawn: str) -> Updates:
        page, stamp = self.page, Stamp.parse(drawn)
        if not stamp.going:
            return {}
        run = page.runs.get(stamp.going)
        if run.status != Status.RUNNING:
            return page.redrawn() | page.saying(headline(page, run), is_error=run.status == Status.FAILED)
        return self._moving(run) if len(run.result.rows) == stamp.rows else page.redrawn()

    def _moving(self, run: Run) -> Updates:
        t = self.page.t
        stage = run.pulse.stage
        doing = t.label(Stage(stage)) if stage in list(Stage) else t("trying “{name}” on held-out cats", name=stage)
        bar = self.page.render("progress", run=run, stage=doing, cost=cost(t, run.pulse))
        return self._curves.values(run.pulse.curves) | {self._bar: bar}

    def _stop(self, by: Person, drawn: str) -> Done:
        run_id = Stamp.parse(drawn).going
        if background.cancel(self.page.gallery, by, run_id):
            return Done(self.page.t("The run was asked to stop."))
        return Done(self.page.t("Run {run} had already ended.", run=run_id))


class LiveCurves:
    def __init__(self, t: Texts) -> None:
        self.t = t
        step = Axis(t("Step"), WHOLE)
        with gr.Row():
            self._loss = LineChart(t, "live-loss", t("Loss, by step"), step, Axis(t("Loss")))
            self._triplets = LineChart(t, "live-triplets", t("Mined triplets, by step"), step, Axis(t("Triplets")))
            self._rank1 = LineChart(t, "live-rank1", t("Rank-1, by step"), step, Axis("Rank-1", PERCENT))
        self.outputs = self._loss.outputs + self._triplets.outputs + self._rank1.outputs

    def values(self, curves: Curves | None) -> Updates:
        t, curves = self.t, curves or Curves()
        every_step = range(1, len(curves.loss) + 1)
        loss = _lines(every_step, {t("Loss"): curves.loss})
        triplets = _lines(every_step, {t("Triplets"): curves.triplets}) if any(curves.triplets) else []
        rank1 = _lines(curves.steps, {t("Held-out cats"): curves.held_out, t("Training cats"): curves.train})
        return self._loss.showing(loss) | self._triplets.showing(triplets) | self._rank1.showing(rank1)


def _lines(steps: Sequence[int], series: Mapping[str, Sequence[float]]) -> list[Line]:
    stride = 1 + len(steps) // MOST_POINTS
    return [
        Line(label, colour_of(place), steps[::stride], values[::stride])
        for place, (label, values) in enumerate(series.items())
        if values
    ]
