"""Which features, fakes and score tables a system needs on a corpus."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Self

from avlive.attacks.base import Restaging
from avlive.core.components import is_built_in
from avlive.core.registry import ATTACKS
from avlive.corpora.clip import Clip, by_speaker
from avlive.evaluation.trials import ALL_RECORDED, CLEAN, CONTROL, IMPOSTOR, Cell, is_control
from avlive.experiment.layers import Layer, Sharing
from avlive.experiment.system_tree import Pipeline
from avlive.features.extractor import PROMPT, STREAM_OF
from avlive.features.sample import AUDIO, TRACK
from avlive.study.catalogue import Catalogue
from avlive.study.config import Config, Corpus
from avlive.study.paths import ResultPaths
from avlive.study.planned_corpus import PlannedCorpus
from avlive.systems.base import Fusion, features_of, get_setting_names


class CorpusNeeds(PlannedCorpus):
    def __init__(self, corpus: Corpus, config: Config, paths: ResultPaths, catalogue: Catalogue) -> None:
        super().__init__(corpus, config, paths, catalogue.attacks)
        self._catalogue = catalogue
        self.negatives, self.sources_of = cache(self._negatives), cache(self._sources_of)
        self.needs = cache(self._find_needs)

    @property
    def members(self) -> list[Self]:
        """The corpora of the config that it consists of."""
        return [self]

    @property
    def training(self) -> Self | None:
        """What `given` is fitted on, if that is not this corpus."""
        return None

    # Features

    def _find_needs(self, system: str) -> tuple[str, ...]:
        """The features of a plain system. One that names none gets the corpus's streams as they are."""
        return features_of(self._catalogue.instance(system)) or self.raw_features

    @property
    def raw_features(self) -> tuple[str, ...]:
        return (AUDIO, TRACK)[: len(self.streams)]

    def find_layer_source(self, layer: Layer) -> tuple[tuple[str, ...], str]:
        """The features that a noisy, degraded or extracted ``layer`` is made from, and their condition."""
        if layer.feature in (AUDIO, TRACK):  # the audio tells the speaker's face from a bystander's
            return tuple(dict.fromkeys([AUDIO, layer.feature])), CLEAN
        features = tuple(AUDIO if stream == "audio" else TRACK for stream in self.streams_of(layer.feature))
        return features, layer.condition

    def streams_of(self, feature: str) -> tuple[str, ...]:
        needs = [feature] if feature in STREAM_OF else self._catalogue.instance(feature, "extractors").needs
        return tuple(sorted({STREAM_OF[need] for need in needs}))

    def is_prompted(self, feature: str) -> bool:
        return feature not in STREAM_OF and PROMPT in self._catalogue.instance(feature, "extractors").needs

    def _sources_of(self, attack: str) -> dict[Clip, Sequence[Clip]]:
        """`attack_sources`, as one attack chooses them."""
        choose, own = self._catalogue.instance(attack, "attacks").sources, by_speaker(self.live_clips)
        return {probe: choose(probe, usual, own.get(probe.speaker, [])) for probe, usual in self.attack_sources.items()}

    @cached_property
    def live_clips(self) -> list[Clip]:
        return [clip for member in self.members for clip in member.clips if not clip.attack]

    def sharing(self, features: Sequence[str], against: Sequence[str]) -> Sharing:
        attacks = {
            name: self._catalogue.instance(name, "attacks") for name in against if name in self._catalogue.attacks
        }
        restaged = [name for name, attack in attacks.items() if isinstance(attack, Restaging)]
        audio_only = tuple(
            name
            for name, attack in attacks.items()
            if not attack.needs_frames and (attack.keeps_pictures or "video" not in self.streams)
        )
        keepers = [n for n, a in attacks.items() if a.keeps_pictures and is_built_in(a) and n not in audio_only]
        has_control = self._catalogue.attack(CONTROL).source == ATTACKS[CONTROL].source
        return Sharing(
            streams={feature: self.streams_of(feature) for feature in features},
            sound_keepers=tuple(name for name, attack in attacks.items() if attack.keeps_sound),
            recorded=tuple(name for name in against if name != IMPOSTOR and name not in attacks),
            restaged={name: self._catalogue.buildable("attacks", name) for name in restaged},
            prompted={
                name: self._catalogue.buildable("extractors", name) for name in filter(self.is_prompted, features)
            },
            rendered={name: self._catalogue.buildable("attacks", name) for name in attacks if name not in restaged},
            picture_keepers=tuple(keepers) if has_control else (),
            audio_only=audio_only,
        )

    def is_projecting(self, system: str) -> bool:
        return bool(get_setting_names(self._catalogue.instance(system), "projection_settings"))

    def is_rendered(self, against: str) -> bool:
        return self.sharing([], [against]).is_rendered(against)

    def is_audio_only(self, against: str) -> bool:
        """Whether its fakes are made without frames or a track."""
        return against in self.sharing([], [against]).audio_only

    def layers(self, features: Sequence[str], against: str, conditions: Sequence[str]) -> list[Layer]:
        """All that is read for samples of some features."""
        inputs = {f: self._catalogue.instance(f, "extractors").needs for f in filter(self.is_prompted, features)}
        features = [need for feature in features for need in inputs.get(feature, [feature]) if need != PROMPT]
        sharing = self.sharing(features, [against])
        layers = [sharing.source(Layer(feature, against, each)) for feature in features for each in conditions]
        layers += [layer._replace(condition=CLEAN) for layer in layers if layer.feature == AUDIO]
        if sharing.is_rendered(against):  # with what its fakes are made from
            layers += [Layer(TRACK, against), Layer(AUDIO)] + [Layer(TRACK)] * (against not in sharing.audio_only)
        return list(dict.fromkeys(layers + [Layer(TRACK, CONTROL)] * (against in sharing.picture_keepers)))

    # Systems

    @cached_property
    def catalogue(self) -> Catalogue:
        """The study's, with the cues that this corpus's training data adds to `liveness`."""
        return self._catalogue.join_cues(self._list_trainable_cues())

    def _list_trainable_cues(self) -> tuple[str, ...]:
        return ()

    def get_pipeline(self, system: str) -> Pipeline:
        return (self.catalogue if self.is_fusion(system) else self._catalogue).pipeline(system)

    def leaves(self, system: str) -> list[str]:
        """The plain systems behind ``system``, at any depth: itself, if it is no fusion."""
        return list(self.get_pipeline(system).leaves)

    def is_fusion(self, system: str) -> bool:
        return isinstance(self._catalogue.instance(system), Fusion)

    def _negatives(self, system: str, against: str) -> tuple[str, ...]:
        """What a system is tuned against when it is judged against ``against``."""
        tuned_against = self.get_pipeline(system).tuned_against
        kinds = tuned_against(IMPOSTOR if is_control(against) else against)
        if against in self.recorded and self.is_fusion(system):
            known = (self.training or self).recorded
            if self.corpus.leave_one_attack_out and set(kinds) != {IMPOSTOR}:
                known = known if self.training else tuple(sorted({c.attack for c in self.clips if c.role != "probe"}))
                kinds = tuple(dict.fromkeys(kind for kind in kinds + known if kind not in ("", against, ALL_RECORDED)))
                kinds = kinds or (f"other than {against}",)  # which no corpus has
            elif against not in known:
                kinds = tuned_against(IMPOSTOR)
        return tuple(kind for kind in kinds if not is_control(kind))

    def score_sources(self, cell: Cell) -> list[Cell]:
        """The cells whose score tables hold the trials of ``cell``. The first has its live trials.

        A fusion that is refitted for an attack gives live trials other scores too, and keeps them with the attack's.
        """
        refitted = self.negatives(cell.system, cell.against) != self.negatives(cell.system, IMPOSTOR)
        return [cell] if refitted else list(dict.fromkeys([cell._replace(against=IMPOSTOR), cell]))

    def fused_from(self, cell: Cell) -> dict[str, list[Cell]]:
        """For each leaf of a fusion, the cells whose score tables make up the fusion's."""
        kinds = dict.fromkeys([IMPOSTOR, cell.against]) if self.score_sources(cell) == [cell] else [cell.against]
        cells = {}
        for leaf in self.leaves(cell.system):
            reached = any(
                layer.condition != CLEAN for layer in self.layers(self.needs(leaf), IMPOSTOR, [cell.condition])
            )
            cells[leaf] = [Cell(cell.protocol, leaf, kind, cell.condition if reached else CLEAN) for kind in kinds]
        return cells
