"""Train a skill-count model for a design or a matrix, and test it on held-out sets."""

import numpy as np

from skillfit.data.responses import Responses, read_responses
from skillfit.jobs.count_options import TrainOptions
from skillfit.jobs.summary import Summary
from skillfit.parallel import Workers
from skillfit.report.count.accuracy import accuracy_summary, write_accuracy
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import Destination
from skillfit.skills.features.candidates import sampled_students
from skillfit.skills.learning.model import MODEL_FILE, shipped_model
from skillfit.skills.learning.scoring import Scores
from skillfit.skills.learning.training import Corpus, held_out_answers, train_model
from skillfit.skills.simulation.design import read_design
from skillfit.skills.simulation.presets import PRESETS, Mixture

SAVED_SETS = "simulations"
"""The subfolder whose batches outlive an interrupted run, so that the next one resumes."""


def run(out: Destination, options: TrainOptions, workers: Workers) -> Summary:
    """Write the model, and its held-out accuracy, into `out`."""
    matched = (
        read_responses(options.match, options.reading).without_thin_lines()
        if options.match
        else None
    )
    observed = ~np.isnan(sampled_students(matched.values)) if matched else None
    mixture = _mixture(options, matched)
    corpus = Corpus(mixture, options.seed, workers, out.path / SAVED_SETS, observed)
    inputs = [path for path in (options.design, options.match) if path]
    with output_folder(out, "train", inputs, options.presentation) as folder:
        model = train_model(
            corpus,
            options.sets,
            from_scratch=options.from_scratch,
            paper_learners=options.paper_learners,
        )
        (folder / MODEL_FILE).write_text(model.to_json(), encoding="utf-8")
        models = {"trained": model} | ({} if options.from_scratch else {"shipped": shipped_model()})
        scores = Scores(
            held_out_answers("held_out", corpus, options.test_sets, models, with_rules=False)
        )
        record = describe_run("train", {matched.name: matched.checksum} if matched else {}, options)
        write_accuracy(folder, scores, record, options.presentation)
        write_record(folder, record)
    return Summary(f"{accuracy_summary(scores)}\nUse it with: skillfit count FILE --model {out}")


def _mixture(options: TrainOptions, matched: Responses | None) -> Mixture:
    own = options.design or matched
    designs = PRESETS[options.preset or ("varied" if own else "broad")]
    size = {"items": len(matched.items)} if matched else {}
    return tuple(
        (
            share,
            read_design(options.design, design, size) if options.design else design.changed(size),
        )
        for share, design in designs
    )
