# Both countermeasures, trained on LibriSpeech and simulated loudspeakers, and judged on real replays.
seeds: [0, 1, 2]
corpora:
  - {name: librispeech, layout: librispeech, path: $AVLIVE_DATA/librispeech}
  - {name: replays, layout: manifest, path: benchmarks/manifests/replays.csv, train_on: [librispeech]}
  - {name: equal-loudness, layout: manifest, path: benchmarks/manifests/equal-loudness.csv, train_on: [librispeech]}
systems:
  lfcc-gmm: {max_frames: 50000}  # of each class, as the folds and seeds need 51 fits
tables: []
own_tables:
  - {name: real-replays, protocol: given, systems: [lfcc-gmm, playback], against: [real-replay]}
