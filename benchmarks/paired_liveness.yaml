# liveness with its forgery cues, trained without the judged generator and the judged people.
seeds: [0, 1, 2]
corpora:
  - {name: paired, layout: manifest, path: benchmarks/manifests/paired.csv, leave_one_attack_out: true}
noise: {snr_db: []}
tables: []
own_tables:
  - name: held-out-generators
    protocol: strict
    systems: [liveness]
    against:
      [aniportrait, disenttalk, dreamtalk, hallo, ip-lap, sadtalker, styletalk, hpmdubbing, styledubber, voicecraft]
