"""errors.html: the worst trials of each main cell, with their clips in errors/."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

import jinja2

from avlive.core.arrays import Floats
from avlive.core.progress import progress
from avlive.corpora.clip import grouped
from avlive.evaluation.trials import IMPOSTOR, is_control
from avlive.experiment.liveness_reasons import CUE_FAULTS, explain_not_live
from avlive.experiment.reasons import explain_rejection, list_failed_gates
from avlive.features.sample import AUDIO, Sample
from avlive.io.files import write_text
from avlive.io.tabular import read_table
from avlive.report import wording
from avlive.report.errors.main_cells import ERROR_TEMPLATE, MainCell
from avlive.report.errors.playable_clips import ClipLibrary, Presentation
from avlive.report.errors.worst_trials import FAILED, FALSE_ACCEPT, FALSE_REJECT, ErrorTrial, find_worst_trials
from avlive.study.cached import CachedCorpus


def write_error_page(
    corpus: CachedCorpus, cells: Sequence[MainCell], label: str, *, per_cell: int, max_clips: int, colour: bool
) -> None:
    """Write ``errors.html``, with at most ``per_cell`` trials of each outcome and cell, and ``max_clips`` clips."""
    errors, library = find_worst_trials(corpus.paths, cells, per_cell=per_cell), ClipLibrary(corpus, colour=colour)
    # The clips go to each cell's worst trials first, and to the control last.
    for error in progress(sorted(errors, key=lambda error: (is_control(error.row["kind"]), error.rank)), "error clips"):
        clips = dict.fromkeys(filter(None, [library.find_probe(error), library.find_enrolment(error)]))
        missing = [clip for clip in clips if clip not in library.encoded]
        for clip in missing if len(library.encoded) + len(missing) <= max_clips else ():
            library.encode_clip(clip)
    failures = read_table(corpus.paths.file("failures.csv"), required=["clip", "stage", "reason"])
    failures_by_clip = grouped(zip(*map(failures.column, ["clip", "stage", "reason"]), strict=True), lambda row: row[0])

    def describe_error(error: ErrorTrial) -> dict[str, Any]:
        probe, row = library.find_probe(error), error.row
        if error.outcome == FAILED:
            causes = (f"{stage}: {reason}" for _, stage, reason in failures_by_clip.get(row["probe"], ()))
            reason = f"Counted as rejected. {'; '.join(causes) or 'The system cannot use the probe or the enrolment'}."
        else:
            reason = explain_decision(error, library.read_audio(probe))
        enrolment = library.find_enrolment(error)
        return vars(error) | {
            "reason": reason,
            "probe": probe,
            "enrolment": enrolment,
            "speakers": _list_speakers(error, probe),
            "measures": {
                name: row[name]
                for name in (*error.thresholds, *_list_llrs(error))
                if name in row and isfinite(row[name])
            },
        }

    sections = grouped(map(describe_error, errors), lambda card: card["main"].cell._replace(against=IMPOSTOR))
    template = jinja2.Template(
        ERROR_TEMPLATE.read_text("utf-8"), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = template.render(
        label=label,
        per_cell=per_cell,
        sections=sections,
        media=library.encoded,
        wording=wording,
        options={
            "system": dict.fromkeys(main.cell.system for main in cells),
            "attack": dict.fromkeys(main.cell.against for main in cells),
            "speaker": sorted({name for cards in sections.values() for card in cards for name in card["speakers"]}),
            "outcome": [FALSE_ACCEPT, FALSE_REJECT, FAILED],
        },
    )
    write_text(corpus.paths.file("errors.html"), page)


def explain_decision(error: ErrorTrial, audio: Floats | None) -> str:
    """Compare the measures with their thresholds. Add the reason of `verify` where it applies."""
    row, thresholds = error.row, error.thresholds
    llrs = _list_llrs(error)
    evidence = {name: row[name] for name in llrs} or error.part_scores
    weakest = f" The lowest part is {min(evidence, key=evidence.__getitem__)}." if len(evidence) > 1 else ""
    if error.outcome == FALSE_ACCEPT:
        gates = ", and no gate rejects it" * (len(thresholds) > 1)
        return f"The score is {row['score'] - thresholds['score']:.3g} above the threshold{gates}.{weakest}"
    shortfalls = (
        f"{name} is {thresholds[name] - row[name]:.3g} below its threshold"
        for name in list_failed_gates(row, thresholds)
    )
    faults = []
    if error.main.a_priori and audio is not None and ("voice_llr" in llrs or "liveness_llr" in thresholds):
        faults = explain_rejection(
            row, thresholds, Sample({AUDIO: audio}), judges_liveness="liveness_llr" in thresholds
        )
    elif not error.main.is_enrolling and CUE_FAULTS.keys() & set(llrs) and row["score"] < thresholds["score"]:
        faults = [explain_not_live(row)]
    verdict = f" The system concluded that {'; and '.join(faults)}." if faults else weakest
    return f"Rejected because {wording.listed(shortfalls)}.{verdict}"


def _list_llrs(error: ErrorTrial) -> list[str]:
    """The measures in which a fusion gives its parts' log likelihood ratios."""
    return [name for name, value in error.row.items() if name.endswith("_llr") and isfinite(value)]


def _list_speakers(error: ErrorTrial, presentation: Presentation) -> list[str]:
    """The claimed speaker, and those who are heard or seen."""
    clips = stage[:2] if (stage := presentation.probe.stage) else [presentation.probe.clip]
    return list(dict.fromkeys([error.row["claimed"], *(clip.speaker for clip in clips)]))
