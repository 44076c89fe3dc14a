# See docs/cluster.md. Snakemake also loads profiles/default, whose keys win, so the two share none.
executor: slurm
jobs: 100  # Submissions waiting or running at once.
local-cores: 2  # The login node only lists files and downloads.
latency-wait: 60  # Seconds that a file may take to appear on a shared file system.
retries: 2  # Each with twice the time and memory.
keep-going: true
slurm-init-seconds-before-status-checks: 15

# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition

# A batch of one rule's jobs is one submission. It has one slot, so they run in turn, and it asks for the largest job's
# memory and the sum of their times. A job with `conda`, `threads` or `resources` of its own is submitted alone.
resources:
  batch_slots: 1
set-resource-scopes:
  batch_slots: local
# Jobs in a batch.
group-components:
  generate_demo: 4
  decode_audio: 16
  track_faces: 4
  inject_noise: 6
  extract_features: 10
  synthesize_static_attack: 8
  synthesize_dynamic_attack: 16
  save_attack_example: 8
  fit_cma_projection: 6
  train_ubm: 12
  train_model: 4
  enroll_speakers: 12
  calibrate_scores: 8
  score_trials: 12
  score_tuning: 6
  fit_fusion_sigmoid: 10
  fit_fusion: 10
  fuse_scores: 30
  measure_cell: 40
  measure_tuning_eer: 20
