from itertools import pairwise, product, repeat

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from avlive.models.dbn import Network, adapt_network, count_states, coupling_gain, fit_network
from avlive.models.gmm import Gmm
from avlive.models.hmm import LEAST_PROBABILITY, fit_hmm, forward, hmm_log_likelihood

UBM = Gmm(np.array([0.5, 0.3, 0.2]), np.array([[0.0], [10.0], [20.0]]), np.array([[1.0], [2.0], [1.0]]))


def random_network(rng, *, audio_states=2, lip_states=3):
    rows = np.ones(lip_states)
    return Network(
        rng.dirichlet(np.ones(audio_states)), rng.dirichlet(rows, audio_states), rng.dirichlet(rows, lip_states)
    )


@pytest.mark.parametrize("frames", [1, 2, 6])
def test_voice_forward_pass_equals_enumeration(frames):
    rng = np.random.default_rng(frames)
    hmm = fit_hmm(UBM, [rng.uniform(0, 20, (30, 1))], tau=0, smoothing=1)
    probe = rng.uniform(3, 17, (frames, 1))
    density = norm.pdf(probe, hmm.means[:, 0], np.sqrt(UBM.variances[:, 0]))
    total = sum(
        hmm.initial[path[0]]
        * np.prod([hmm.transitions[step] for step in pairwise(path)])
        * density[range(frames), path].prod()
        for path in product(range(3), repeat=frames)
    )
    assert hmm_log_likelihood(UBM, hmm, probe) == pytest.approx(np.log(total), abs=1e-3)


def test_index_transformation_counts_within_takes_and_spares_unvisited_states():
    hmm = fit_hmm(UBM, [np.array([[1.0], [1.0], [12.0]]), np.array([[1.0], [12.0]])], tau=0, smoothing=1)
    np.testing.assert_allclose(hmm.initial, np.add([2, 0, 0], UBM.weights) / 3)
    np.testing.assert_allclose(hmm.transitions, [np.add([1, 2, 0], UBM.weights) / 4, UBM.weights, UBM.weights])
    np.testing.assert_allclose(hmm.means, [[1], [12], [20]], atol=1e-4)


def test_a_minute_in_unvisited_states_is_finite():
    hmm = fit_hmm(UBM, [np.zeros((500, 1))], tau=0, smoothing=1e-30)
    assert -np.inf < hmm_log_likelihood(UBM, hmm, np.tile([[0.0], [500.0]], (3000, 1))) < 0


def test_rescaling_survives_the_least_likely_step_at_every_frame():
    transitions = np.where(np.eye(2), 1, LEAST_PROBABILITY)
    log_emissions = np.tile([[0.0, -70.0], [-70.0, 0.0]], 3000)
    expected = np.log(0.5) + log_emissions[:, 0]
    for emission in log_emissions.T[1:]:
        expected = np.logaddexp.reduce(expected[:, None] + np.log(transitions)) + emission
    found = forward(initial=np.full(2, 0.5), transitions=repeat(transitions), log_emissions=log_emissions)
    assert found == pytest.approx(logsumexp(expected))


@pytest.mark.parametrize("coupling", ["normalised", "printed"])
@pytest.mark.parametrize("frames", [1, 4])
def test_association_forward_pass_equals_enumeration(coupling, frames):
    rng = np.random.default_rng(frames)
    network, audio, emissions = random_network(rng), rng.dirichlet([1, 1], frames).T, rng.random((3, frames))
    prior = network.audio @ network.given_audio

    def step(before, state, sound):
        row = network.transitions[before] * network.given_audio[sound] / (prior if coupling == "normalised" else 1)
        return row[state] / row.sum()

    coupled = free = 0
    for path in product(range(3), repeat=frames):
        seen = emissions[path, range(frames)].prod()
        free += seen * prior[path[0]] * np.prod([network.transitions[move] for move in pairwise(path)])
        for sounds in product(range(2), repeat=frames):
            steps = np.prod([step(*move, sound) for move, sound in zip(pairwise(path), sounds[1:], strict=True)])
            coupled += seen * audio[sounds, range(frames)].prod() * network.given_audio[sounds[0], path[0]] * steps
    gain = coupling_gain(network, coupling, audio=audio, log_emissions=np.log(emissions))
    assert gain == pytest.approx(np.log(coupled / free))


def test_lips_that_ignore_the_audio_gain_nothing():
    rng = np.random.default_rng(0)
    network = random_network(rng)
    network.given_audio[1] = network.given_audio[0]
    gain = coupling_gain(network, "normalised", audio=rng.dirichlet([1, 1], 99).T, log_emissions=rng.random((3, 99)))
    assert gain == pytest.approx(0, abs=1e-9)
    assert network.mutual_information() == pytest.approx(0, abs=1e-12)


def test_a_minute_of_association_with_unvisited_states_is_finite():
    rng = np.random.default_rng(0)
    states = np.eye(4)[:, [0, 0, 1, 1] * 25]
    counts = count_states([(states, states[None])])
    network = adapt_network(fit_network(counts), counts, smoothing=1)
    assert network.mutual_information() == pytest.approx([1.0])
    audio, lips = np.eye(4)[:, rng.integers(4, size=(2, 1500))].swapaxes(0, 1)
    assert -np.inf < coupling_gain(network, "normalised", audio=audio, log_emissions=500 * lips[None])[0] < 0
