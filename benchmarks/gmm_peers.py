"""The peers' half of kernels.py: LIBRARY TASK CASE.npz RESULT.npz. It imports nothing of avlive."""

import sys
import warnings
from typing import Any

import numpy as np
from measuring import timed

BOB_FRAMES, BOB_PROBES = 40_000, 4
"""Bob is slow enough on a large case to be timed on part of it and scaled up."""


def sklearn_gmm(weights: Any, means: Any, variances: Any) -> Any:
    from sklearn.mixture import GaussianMixture

    gmm = GaussianMixture(len(weights), covariance_type="diag")
    gmm.weights_, gmm.means_, gmm.covariances_, gmm.precisions_cholesky_ = weights, means, variances, variances**-0.5
    return gmm


def sklearn_train(frames: Any, steps: Any, repeats: Any, weights: Any, means: Any, variances: Any) -> tuple[float, Any]:
    from sklearn.mixture import GaussianMixture

    start = {"weights_init": weights, "means_init": means, "precisions_init": 1 / variances}
    gmm = GaussianMixture(len(weights), covariance_type="diag", max_iter=int(steps), tol=0, reg_covar=0, **start)
    return timed(lambda: gmm.fit(frames).means_, repeats=repeats)


def sklearn_score(
    probes: Any, clients: Any, repeats: Any, weights: Any, means: Any, variances: Any
) -> tuple[float, Any]:
    models = [sklearn_gmm(weights, own, variances) for own in (means, *clients)]

    def score(at_once: int) -> Any:
        batches = np.split(probes.reshape(-1, probes.shape[-1]), len(probes) // at_once)
        logs = np.hstack([[model.score_samples(batch) for model in models] for batch in batches])
        logs = logs.reshape(len(models), len(probes), -1).mean(axis=-1)
        return (logs[1:] - logs[0]).T

    # Few probes a call fit the cache, and many save calls. It gets whichever is quickest.
    tries = [timed(lambda at_once=at_once: score(at_once), repeats=repeats) for at_once in (1, 4, len(probes))]
    return min(tries, key=lambda each: each[0])


def bob_gmm(weights: Any, means: Any, variances: Any, **settings: Any) -> Any:
    from bob.learn.em import GMMMachine

    gmm = GMMMachine(len(weights), **settings)
    gmm.weights, gmm.means, gmm.variances = weights, means, variances
    return gmm


def bob_train(frames: Any, steps: Any, repeats: Any, **start: Any) -> tuple[float, Any]:
    settings = {"convergence_threshold": None, "update_variances": True, "update_weights": True}
    part = frames[:BOB_FRAMES]
    gmm = bob_gmm(**start, max_fitting_steps=int(steps), **settings)
    cpu_s, means = timed(lambda: gmm.fit(part).means, repeats=1)
    return cpu_s * len(frames) / len(part), means


def bob_score(probes: Any, clients: Any, repeats: Any, weights: Any, means: Any, variances: Any) -> tuple[float, Any]:
    models = [bob_gmm(weights, own, variances) for own in (means, *clients)]
    part = probes[:BOB_PROBES]
    cpu_s, logs = timed(lambda: np.array([[m.log_likelihood(p).mean() for m in models] for p in part]), repeats=1)
    return cpu_s * len(probes) / len(part), logs[:, 1:] - logs[:, :1]


if __name__ == "__main__":
    library, task, case, result = sys.argv[1:]
    warnings.filterwarnings("ignore", ".*did not converge")
    tasks = {
        "sklearn": {"train": sklearn_train, "score": sklearn_score},
        "bob": {"train": bob_train, "score": bob_score},
    }
    cpu_s, output = tasks[library][task](**np.load(case))
    np.savez(result, cpu_s=cpu_s, output=output)
