"""A gallery in which any model makes mistakes, and an experiment on it."""

from tests.support.galleries import enrol, populate
from trainer.execution import run_now
from trainer.experiment import Experiment
from trainer.orders import RunExperiment
from trainer.recipe import Recipe

TWINS = ("<img src=x onerror=alert(1)>", "=1+1 **a**")


def populate_with_twins(gallery):
    """One coat is entered under two names. Returns those two cats' ids."""
    populate(gallery, 7)
    return enrol(gallery, TWINS[0], 555, range(4)), enrol(gallery, TWINS[1], 555, range(4, 8))


def compare_two_losses(gallery):
    experiment = Experiment(Recipe(steps=6, folds=3), losses=("triplet", "arcface"))
    return run_now(gallery, RunExperiment(experiment=experiment))
