"""The run that is going, at the bottom of every tab. A timer follows it, and touches no control."""

import gradio as gr

from gallery.store.roles import Person
from nabi.web.bench.charts import showing_plots
from nabi.web.bench.live_curves import LiveCurves
from nabi.web.bench.page import Done, Page, Updates
from nabi.web.bench.stamp import Stamp
from nabi.web.bench.wording import cost, headline
from trainer import jobs
from trainer.progress import Stage
from trainer.runs import Run, Status

TICK_SECONDS = 1


class Progress:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._starters: list[gr.Button] = []
        self._timer = gr.Timer(TICK_SECONDS, active=False)
        with gr.Row(visible=False, variant="panel", elem_id="progress") as self._panel:
            self._bar = gr.HTML(padding=False, min_width=160)
            self._cancel = gr.Button(page.t("app.cancel"), scale=0, min_width=100, size="md")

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
        doing = t(f"stage.{stage}") if stage in list(Stage) else t("stage.trying", name=stage)
        bar = self.page.render("progress", run=run, stage=doing, cost=cost(t, run.pulse))
        return self._curves.values(run.pulse.curves) | {self._bar: bar}

    def _stop(self, by: Person, drawn: str) -> Done:
        run_id = Stamp.parse(drawn).going
        if jobs.cancel(self.page.gallery, by, run_id):
            return Done(self.page.t("notice.cancelling"))
        return Done(self.page.t("notice.run_ended", run=run_id))
