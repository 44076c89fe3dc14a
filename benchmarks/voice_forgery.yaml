# voice-forgery on synthetic speech, trained without the judged generator and the judged people.
seeds: [0, 1, 2]
corpora:
  - {name: paired-voices, layout: manifest, path: benchmarks/manifests/talks.csv, leave_one_attack_out: true}
noise: {snr_db: []}
tables: []
own_tables:
  - name: unseen-generators
    protocol: strict
    systems: [voice-forgery]
    against: [hpmdubbing, styledubber, voicecraft, vocoded]
