# The default study, with both papers' tables. `make results` runs every config in this directory.
corpora:
  - {name: deepfaketimit, layout: deepfaketimit, path: $AVLIVE_DATA/deepfaketimit}
