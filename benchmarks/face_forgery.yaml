# face-forgery on paired fakes with the generator and the people left out, and then on other corpora's clips.
corpora:
  - {name: paired-faces, layout: manifest, path: benchmarks/manifests/paired-faces.csv, leave_one_attack_out: true}
  - {name: unseen-faces, layout: manifest, path: benchmarks/manifests/unseen-faces.csv, train_on: [paired-faces]}
seeds: [1, 2, 3]
model: face-forgery
tables: []
own_tables:
  - name: held-out-generators
    protocol: strict
    systems: [face-forgery]
    against: [aniportrait, diff2lip, disenttalk, dreamtalk, hallo, ip-lap, sadtalker, styletalk, wav2lip]
  - {name: other-corpora, protocol: given, systems: [face-forgery], against: [all-recorded, anitalker, diffdub, edtalk]}
