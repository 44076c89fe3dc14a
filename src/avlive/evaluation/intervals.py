"""95% intervals for the EER, and a paired test between two systems, by resampling speakers.

Resampling cannot show a kind of speaker that the corpus happens to lack, so with few errors it is too sure of itself,
and with none it gives [0, 0]. Each resample is therefore also mixed with one unseen speaker who is judged at chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from avlive.core.arrays import Array, Floats
from avlive.core.errors import InputError, name_some
from avlive.evaluation.bootstrap import Trials, resampled_eers
from avlive.evaluation.counting import checked_table, counted, factorize, select
from avlive.evaluation.metrics import eer
from avlive.evaluation.trials import IMPOSTOR, TARGET, ScoreTable

TAILS = (0.025, 0.975)
CHANCE = 0.5
TRIAL_COLUMNS = ("kind", "claimed", "probe", "probe_speaker", "enrolment")


class Interval(NamedTuple):
    """Limits as fractions, None with fewer than two speakers."""

    low: float | None
    high: float | None
    speakers: int


class Comparison(NamedTuple):
    """The first system's EER less the second's, with its 95% interval and two-sided p-value."""

    difference_pct: float
    low_pct: float
    high_pct: float
    p_value: float


class _Resampled(NamedTuple):
    eer: float
    eers: Floats
    unseen: Floats
    """The share of each resample that falls to the unseen speaker."""
    speakers: int


def eer_interval(table: ScoreTable, *, against: str, resamples: int = 1000, seed: int = 0) -> Interval:
    table = checked_table(table, against=against)
    estimate, eers, unseen, speakers = _resample(table, against, resamples, seed)
    if speakers < 2 or not len(eers):
        return Interval(None, None, speakers)
    limits = np.quantile([eers, eers + unseen * (CHANCE - eers)], TAILS, axis=1)
    # The one-sided Clopper-Pearson limit for no errors in independent trials.
    hidden = 1 - 0.05 ** (1 / min(int(counted(table, kind).sum()) for kind in (TARGET, against)))
    return Interval(float(min(limits.min(), estimate)), float(max(limits.max(), estimate, hidden)), speakers)


def compare(
    table_a: ScoreTable, table_b: ScoreTable, *, against: str, resamples: int = 2000, seed: int = 0
) -> Comparison:
    """Test two systems on the same trials, in any row order. An attack that failed for either is left out of both.

    A trial may be repeated, if as often for both.
    """
    return compare_over_seeds([(table_a, table_b)], against=against, resamples=resamples, seed=seed)


def compare_over_seeds(
    pairs: Sequence[tuple[ScoreTable, ScoreTable]], *, against: str, resamples: int = 2000, seed: int = 0
) -> Comparison:
    """`compare` for the mean difference over repeats of a study, each with a pair of tables.

    The repeats share their speakers, so their resamples are averaged in sorted order, which keeps all of the speakers'
    variation. That of the mean over seeds is added as Student's t with ``len(pairs) - 1`` degrees of freedom.
    """
    estimates, resampled = zip(*(_resample_difference(*pair, against, resamples, seed) for pair in pairs), strict=True)
    count, seed_count = min(map(len, resampled)), len(pairs)
    ranks = (np.linspace(0, len(each) - 1, count).round().astype(int) for each in resampled)
    differences = np.mean([np.sort(each)[rank] for each, rank in zip(resampled, ranks, strict=True)], axis=0)
    if seed_count > 1:
        from scipy.special import stdtrit

        quantiles = stdtrit(seed_count - 1, (np.random.default_rng(seed).permutation(count) + 0.5) / count)
        differences = (differences + quantiles * np.std(estimates, ddof=1) / seed_count**0.5).clip(-1, 1)
    low, high = np.quantile(differences, TAILS)
    tail = (min((differences <= 0).sum(), (differences >= 0).sum()) + 1) / (count + 1)
    return Comparison(100 * float(np.mean(estimates)), float(100 * low), float(100 * high), float(min(1.0, 2 * tail)))


def _resample_difference(
    table_a: ScoreTable, table_b: ScoreTable, against: str, resamples: int, seed: int
) -> tuple[float, Floats]:
    a, b = (_resample(table, against, resamples, seed) for table in _paired(table_a, table_b, against))
    if a.speakers < 2 or not len(a.eers):
        raise InputError("a paired test needs the trials of at least two speakers")
    # The unseen speaker is as likely to favour either system.
    seen = (1 - a.unseen) * (a.eers - b.eers)
    return a.eer - b.eer, np.r_[seen - a.unseen * CHANCE, seen + a.unseen * CHANCE]


def _resample(table: ScoreTable, against: str, resamples: int, seed: int) -> _Resampled:
    if resamples < 1:
        raise InputError(f"resamples is {resamples}, but must be at least 1")
    classes = [counted(table, kind) for kind in (TARGET, against)]
    codes, drawn = _speaker_codes([table[role][rows] for rows in classes for role in ("claimed", "probe_speaker")])
    targets, negatives = Trials(table["score"][classes[0]], *codes[:2]), Trials(table["score"][classes[1]], *codes[2:])
    estimate = eer(targets=targets.score, negatives=negatives.score)
    eers = resampled_eers(targets=targets, negatives=negatives, speakers=drawn, resamples=resamples, seed=seed)
    eers = eers[~np.isnan(eers)]
    speakers = len(np.unique(targets.claimed))
    # Recorded fakes may show far fewer people than the live clips do.
    fewest = min(speakers, len(np.union1d(*map(np.unique, codes[2:]))))
    # Evenly spaced quantiles of Beta(1, fewest), one more speaker's share; the resamples are in random order.
    unseen = 1 - ((np.arange(len(eers)) + 0.5) / max(len(eers), 1)) ** (1 / fewest)
    return _Resampled(estimate, eers, unseen, speakers)


def _speaker_codes(columns: list[Array]) -> tuple[list[Array], int]:
    """Number the speakers of all ``columns`` in order of name, and count them."""
    coded = list(map(factorize, columns))
    ranks = {name: rank for rank, name in enumerate(sorted({name for _, names in coded for name in names}))}
    dtype = np.min_scalar_type(-len(ranks))
    return [np.array([ranks[name] for name in names], dtype)[codes] for codes, names in coded], len(ranks)


def _paired(table_a: ScoreTable, table_b: ScoreTable, against: str) -> list[ScoreTable]:
    tables, trials = [], []
    for table in (table_a, table_b):
        table = {"enrolment": np.full(len(table["kind"]), "")} | checked_table(table, against=against)
        table = select(table, (table["kind"] == TARGET) | (table["kind"] == against))
        keys = list(zip(*(table[name].tolist() for name in TRIAL_COLUMNS), strict=True))
        order = sorted(range(len(keys)), key=keys.__getitem__)
        tables.append(select(table, np.array(order)))
        trials.append([keys[row] for row in order])
    if trials[0] != trials[1]:
        odd = sorted(set(trials[0]) ^ set(trials[1]))
        names = (f"{probe} claiming {enrolment or claimed} ({kind})" for kind, claimed, probe, _, enrolment in odd)
        cause = f"only one system has {name_some(names, len(odd))}" if odd else "one system repeats some"
        raise InputError(f"a paired test needs the same trials, but {cause}")
    if against == IMPOSTOR:
        return tables
    shared: Array = (tables[0]["kind"] == TARGET) | ~(tables[0]["failed"] | tables[1]["failed"])
    return [select(table, shared) for table in tables]
