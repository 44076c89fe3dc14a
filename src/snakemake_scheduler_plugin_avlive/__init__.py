"""`--scheduler avlive` starts jobs that read the same clips one after another, while a worker still caches them."""

from bisect import bisect_left, insort
from collections.abc import Collection, Mapping
from math import inf
from typing import Any, NamedTuple

from snakemake_interface_scheduler_plugins.base import SchedulerBase

STAGES = (
    ("ingest_corpus", "generate_demo", "decode_audio", "track_faces", "index_stream", "find_copies", "write_protocol"),
    ("inject_noise", "extract_features"),
    ("synthesize_static_attack", "synthesize_dynamic_attack", "index_attack"),
    ("calibrate_scores", "enroll_speakers", "train_ubm", "train_model", "fit_cma_projection", "train_whole"),
    ("score_tuning", "score_trials"),
)
"""Rules in the order in which their jobs start. All other rules come last."""
RULE_RANKS = {rule: (stage, index) for stage, rules in enumerate(STAGES) for index, rule in enumerate(rules)}
LOCALITY_WILDCARDS = ("batch", "against", "system")
"""The first of these wildcards that a job has tells which clips it reads."""
Locality = tuple[str, str]


class Rank(NamedTuple):
    negated_priority: float
    stage: int
    locality: Locality
    rule_index: float
    job_id: int
    job: Any


class Scheduler(SchedulerBase):  # type: ignore[misc]
    def __post_init__(self) -> None:
        self._queue, self._running = list[Rank](), list[Rank]()
        self._queued_jobs: set[Any] = set()
        """Those in the sorted ``_queue``. It is updated, not rebuilt, as there is a call for each job that finishes."""
        self._cached: set[Locality] = set()
        """The localities of the jobs that finished last, whose workers are idle."""

    def select_jobs(
        self,
        selectable_jobs: Collection[Any],
        remaining_jobs: Collection[Any],
        available_resources: Mapping[str, int],
        input_sizes: Mapping[str, int],
    ) -> list[Any] | None:
        """The first jobs by rank that fit the resources.

        It chooses among all ready jobs, as ``selectable_jobs`` is a random sample under `--scheduler-subsample`.
        """
        if any(job.is_group() for job in selectable_jobs):
            return None
        if finished := [rank for rank in self._running if self.dag.finished(rank.job)]:
            self._cached = {rank.locality for rank in finished}
            self._running = [rank for rank in self._running if rank not in finished]
        for job in self.dag.ready_jobs - self._queued_jobs:
            if not job.is_group():
                insort(self._queue, _rank_job(job))
        self._queued_jobs, free, selected = set(self.dag.ready_jobs), dict(available_resources), []
        while self._queue and free["_cores"] > 0:
            if (job := (rank := self._pop_next()).job) not in self._queued_jobs:  # a checkpoint has replaced it
                continue
            self._queued_jobs.remove(job)
            required = {name: job.scheduler_resources.get(name, 0) for name in free}
            if all(required[name] <= free[name] for name in free):
                free = {name: free[name] - required[name] for name in free}
                selected.append(job)
                self._running.append(rank)
        return selected

    def _pop_next(self) -> Rank:
        """Within the first stage, a locality that an idle worker has cached comes first, and a running one last."""
        queue, first = self._queue, self._queue[0]
        costs = dict.fromkeys(self._cached, -1) | {rank.locality: 1 for rank in self._running}
        # The candidates are the first job of the stage, and the first of and after each locality that has a cost.
        bounds = (first._replace(locality=locality, rule_index=index) for locality in costs for index in (-inf, inf))
        indices = {0, *(bisect_left(queue, bound) for bound in bounds)} - {len(queue)}
        return queue.pop(min(indices, key=lambda index: (queue[index][:2], costs.get(queue[index].locality, 0), index)))


def _rank_job(job: Any) -> Rank:
    wildcards, (stage, rule_index) = dict(job.wildcards), RULE_RANKS.get(job.name, (len(STAGES), 0))
    clips = next((wildcards[name].partition("@")[0] for name in LOCALITY_WILDCARDS if name in wildcards), "")
    return Rank(-job.priority, stage, (wildcards.get("corpus", ""), clips), rule_index, job.jobid, job)
