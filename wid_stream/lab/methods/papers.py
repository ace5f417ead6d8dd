"""Reruns the three papers on some writers."""

from wid_stream.lab.evaluation.figures import top1_by_length
from wid_stream.lab.evaluation.shares import Table
from wid_stream.lab.evaluation.study import Study
from wid_stream.lab.methods import muda, tan
from wid_stream.lab.methods.bench import Bench


def rerun(study: Study) -> list[Table]:
    """`study` must probe with whole documents."""
    thesis = study.setups.prototype_matcher("thesis")
    experiments = [
        *tan.experiments(study.setups.workshop(thesis), Bench.of(thesis, study.writers)),
        *muda.experiments(muda.Words.of(study.writers)),
        lambda: _honest_matcher(study),
    ]
    return [experiment() for experiment in study.analyser.progress(experiments, "Running the experiments")]


def _honest_matcher(study: Study) -> Table:
    (share,) = top1_by_length(study.run("moments").closed())
    return Table("The matcher moments", ["matcher", "all pages enrolled"], [["moments", share]], "One page a trial.")
