# liveness against a simulated loudspeaker and screen, whose devices training has not drawn.
seeds: [0, 1, 2]
corpora:
  - {name: deepfaketimit, layout: deepfaketimit, path: $AVLIVE_DATA/deepfaketimit}
systems:
  playback@one-microphone: {margin: -0.8}
  liveness@one-microphone: {parts: {playback: playback@one-microphone}}
tables: []
own_tables:
  - name: physical
    protocol: strict
    systems: [playback, liveness, liveness@one-microphone]
    against: [loudspeaker, recapture, replay]
