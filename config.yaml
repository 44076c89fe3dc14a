# Every setting of a study, at its default. A config of your own needs only the keys that it changes.
# Relative paths start from the folder that the study runs in.

seed: 0  # Draws the folds, the noise, the attacks and the models' starting points.

seeds: []  # Such as [1, 2, 3]: repeats the study with each in place of seed, and reports means and standard deviations.

# Each corpus gets results/<name>/. docs/corpora.md has the layouts. For example:
#   - {name: mine, layout: manifest, path: $DATA/manifest.csv, speakers: ["007", ada], max_clips: 20}
# speakers: only these speakers, with their fakes.
# max_clips: caps each speaker's live clips, and their fakes of each attack, drawn from roles and sessions in turn.
# text_dependent: a model for each speaker and text with three takes or more; the first two takes enrol.
# trials: a trial list, which is scored exactly, with its order and repeats.
# asv_scores: the scores of an identity system on the corpus's own trials, as in ASVspoof, for the t-DCF.
# train_on: the corpora that models, fusions and thresholds are fitted on.
# leave_one_attack_out: train and tune without the attack that is judged; there is then no all-recorded column.
# group_by: columns of the manifest, with up to 100 values each, by which every cell is also measured.
# mirror: the URL that vidtimit with no path is downloaded from, in place of Zenodo.
corpora:
  - {name: demo, layout: demo}

# The synthetic corpus of layout demo.
demo:
  seed: 0  # Another seed gives other people.
  speakers: 16  # At most 10,000, female and male in turn. A speaker is the same however many there are.
  # Each session opens with a pass phrase that everybody shares; its other texts are said once.
  clips_per_session: [3, 2, 2]
  seconds: 2.4  # The length of every clip.

max_failed_share: 0.2  # The study stops if more of the clips than this have unusable sound, or unusable video.

# Noise goes on the probes only. The conditions are clean, and each kind at each SNR.
noise:
  snr_db: [25.0, 15.0, 10.0, 5.0, 0.0]
  kinds: [white]  # white, pink, babble, or a name under files.
  files: {}  # Your own noise, such as {cafe: [noise/cafe-1.wav, noise/cafe-2.ogg]}.

conditions: []  # Conditions beyond noise, for a table of their own. Such as [reverb-600ms, crf-36, height-144, fps-10].

# The MFCCs of both papers' systems.
voice:
  cepstra: 12  # How many coefficients to keep. The zeroth, which follows loudness, is not among them.
  window_ms: 25.0  # Length of the analysis window.
  hop_ms: 10.0  # Time from one frame to the next.
  bands: 40  # Mel bands between 0 and 8 kHz.

face:
  face_size: 60  # Side of the square face crop, in pixels.
  lips_width: 32  # Width of the lip crop, in pixels.
  lips_height: 24  # Height of the lip crop, in pixels.
  detector: haar  # OpenCV's cascades, or networks.detector, which also finds turned, small and tilted faces.
  # Whether the cascades also search for profiles, and a head that turns away is followed by optical flow.
  follow_turns: true

# Pretrained networks. One is fetched only when a system or the tracker uses it. See docs/networks.md.
networks:
  # Of neural-voice.
  voice:
    file: null  # An ONNX file of your own. With one, the hub is never asked.
    # Otherwise: a repository of the Hugging Face hub, a commit, the file in it, and the SHA-256 that it must have.
    repository: csukuangfj/speaker-embedding-models
    revision: 0743f301363dec56491a490f6d6cbc9d67f9a3bf
    filename: 3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx
    sha256: aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2
    window: povey  # Of the filter bank: povey for 3D-Speaker's networks, hamming for WeSpeaker's.
    bands: 80  # Mel bands. They are the input's last axis, unless only the one before has this size.
    # Below this blind SNR the VAD misses speech, so the whole clip is embedded too, and the two are averaged.
    noisy_below_db: -2.0
    # Full scale of the samples that the network was trained on; null means 1 with povey, and 32768 with hamming.
    sample_scale: null
  # Of neural-face.
  face:
    file: null  # An ONNX file of your own. With one, the hub is never asked.
    # Otherwise: a repository of the Hugging Face hub, a commit, the file in it, and the SHA-256 that it must have.
    repository: opencv/face_recognition_sface
    revision: 3d7082438a6e4551e840c9b2bb60b71e8da4b524
    filename: face_recognition_sface_2021dec.onnx
    sha256: 0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79
    # It is given (pixel - mean) / std, from pixels of 0 to 255. SFace takes 0 and 1, most ArcFaces 127.5 and 127.5.
    mean: 0.0
    std: 1.0
    colours: rgb  # The order of its channels.
  # Of face: {detector: network}.
  detector:
    file: null  # An ONNX file of your own. With one, the hub is never asked.
    # Otherwise: a repository of the Hugging Face hub, a commit, the file in it, and the SHA-256 that it must have.
    repository: opencv/face_detection_yunet
    revision: 3cc26e7f1014a5ee5d74a42acee58bafc9d0a310
    filename: face_detection_yunet_2023mar.onnx
    sha256: 8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4

# Seeded samples that keep time and memory flat on a large corpus.
trials:
  max_impostors: null  # False claims a probe; null means every other speaker of the same sex.
  max_background_clips: 400  # Clips that a background model is fitted on.
  max_enrolment_clips: 100  # Clips that a speaker enrols on.
  max_background_seconds: 2000.0  # Seconds of those background clips that are used. The default keeps a fit under 2 GB.
  max_enrolment_seconds: 600.0  # Seconds of those enrolment clips that are used.

strict:
  folds: 4  # Fewer are used if a fold would lack two speakers of each sex.
  # The rows of the systems-by-attacks table. Systems of your own join them.
  systems: [mfcc, face-grid, av-association, robust-voice, identity, liveness, recommended]
  # The generated attacks among its columns, and those of the other tables of avlive's own; null means all
  # but self-blended, vocoded, and the table group countermeasures' loudspeaker, screen and recapture.
  attacks: null

# gmm, projection and fusion apply to all of Chetty and Hossain's systems at once.
gmm:
  mixtures: 10  # Gaussians in each UBM.
  iterations: 20  # EM steps.
  relevance: 16.0  # How many frames the UBM's mean counts for when a client's mean is adapted.

projection:
  eigenlips: 20  # Principal components of the lip crops.
  theta: 0.1  # Pairs whose training correlation exceeds it are kept, and at least one.
  ridge: 0.001  # The share by which CCA raises each feature's variance.

fusion:
  rule: sum  # How the weighted scores are joined.
  normalisation: minmax  # To the tuning scores' range, or a z-score through a sigmoid.
  # Whether c follows each probe's `rho`, is the setting `c`, or is the best for the very trials judged.
  weights: adaptive
  c: 0.0  # For fixed weights: 1 is audio alone, 0 is half audio, -1 is no audio.
  search_step: 0.01  # Spacing of the values of c that are tried.

# Settings of single systems, variants of them (name@variant), and systems of your own. For example:
# mfcc@large: {mixtures: 64}
# identity@mine: {parts: {face: my-system}}
# my-system: {class: my_system.py:MySystem}
# other-language: {scores: scores.csv}
systems:
  cfa-corr:
    highpass_frames: 4.0  # Width (sigma) of the blur in time that is taken from both streams.
    # Lips with less than this share of the median training clip's motion power count as constant, and score 0.
    stillness: 0.01
  cca-corr:
    highpass_frames: 4.0  # Width (sigma) of the blur in time that is taken from both streams.
    # Lips with less than this share of the median training clip's motion power count as constant, and score 0.
    stillness: 0.01
  lsa-corr:
    highpass_frames: 4.0  # Width (sigma) of the blur in time that is taken from both streams.
    # Lips with less than this share of the median training clip's motion power count as constant, and score 0.
    stillness: 0.01
  voice-hmm:
    mixtures: 32  # Gaussians in each UBM, and so states in each HMM.
    iterations: 20  # EM steps.
    tau: 0.0  # How many frames the UBM's mean counts for when a state's mean is adapted.
    smoothing: 4.0  # Transitions added to each state's counts, shared out by the UBM's weights.
  face-grid:
    mixtures: 16  # Gaussians at each node.
    iterations: 10  # EM steps.
    # The least weight that enrolment leaves a Gaussian, which bounds the harm that one node can do.
    weight_floor: 0.001
    background_frames: 2000  # The most frames that train a UBM, evenly spaced.
    enrolment_frames: 200  # The most frames that enrol a speaker.
    probe_frames: 25  # The most frames of a probe that are scored.
  association:
    # "printed" is the paper's product over the face grid's own states; "normalised" has states of motion.
    coupling: normalised
    audio_states: 16  # Gaussians in the audio GMM.
    lip_states: 12  # Gaussians in each node's GMM of motion. The printed coupling has the face grid's default.
    coefficients: 10  # DCT coefficients of a patch whose motion is followed.
    iterations: 10  # EM steps.
    nodes: 12  # How many of a speaker's nodes are scored: those with the most mutual information.
    smoothing: 32.0  # Frames of the background's statistics added to each row of a speaker's counts.
    highpass_frames: 4.0  # Width (sigma) of the blur in time that is taken away to leave motion.
    delta_frames: 1  # Frames on each side from which the deltas of the motion are taken.
    # Motion below this RMS, about what rounding to grey levels leaves in a coefficient, is not scaled up.
    rms_floor: 0.01
    background_frames: 4000  # The most frames that train the GMMs of motion, evenly spaced.
    background_clips: 200  # The most clips that train the background, evenly spaced.
  av-association:
    # Whether the face counts in proportion to the claimed speaker's association strength.
    weight_by_articulation: false
  robust-voice:
    bands: 64  # Mel bands.
    low_hz: 40.0  # The bottom of the lowest band.
    high_hz: 7600.0  # The top of the highest band.
    window_samples: 512  # Length of the analysis window, at 16 kHz.
    noise_share: 0.2  # The share of a clip's frames, the quietest, that gives its noise spectrum.
    # How much further from the noise than those frames a frame must be to be speech, by Itakura-Saito distance.
    vad_margin: 0.25
    min_speech_share: 0.3  # The least share of a clip's frames that the VAD keeps.
    vad_context: 2  # Frames on each side over which a frame's level and distance are averaged.
    snr_range_db: [-15.0, 45.0]  # The limits of the blind SNR estimate.
    power_floor: 1.0e-07  # Added to every band's power, as a share of the clip's mean.
    cepstra: 32  # Cepstra computed. The zeroth, which follows loudness, is then dropped, and only its delta kept.
    delta_cepstra: 16  # How many of the lowest cepstra get a delta.
    # How many of the lowest cepstra are mean-normalised (CMN): microphone and distance tilt the spectrum broadly.
    cmn_cepstra: 6
    # Whether all cepstra of the mel view are mean-normalised, so that no microphone's response is left in it.
    full_mel_cmn: true
    lpc_order: 24  # Poles of the LPC envelope.
    pitch_candidates: [65.0, 420.0, 160]  # The lowest and highest pitch that are tried, in hertz, and how many in all.
    pitch_bins: [60.0, 450.0, 64]  # The same for the bins of the histogram.
    pitch_sigma: 0.05  # Width of the histogram's Gaussian kernel in log frequency: 0.058 is a semitone.
    harmonics_below_hz: 2000.0  # The top of the comb.
    voicing_threshold: 1.8  # The comb's response above which a frame starts to count as voiced.
    mixtures: 64  # Gaussians in each UBM, or fewer if there is too little speech for them.
    iterations: 12  # EM steps.
    variance_floor: 0.05  # The least variance of a Gaussian, as a share of the feature's overall variance.
    background_frames: 20000  # The most frames that train a UBM, evenly spaced.
    relevance: 4.0  # The MAP relevance factor: frames that a Gaussian must see for its mean to move halfway.
    # The colour of each expert's noise: 0 is white and 1 is pink. There is also a clean expert.
    expert_slopes: [0.0, 0.0, 0.0, 1.0, 2.0, 3.0]
    expert_snrs_db: [24.0, 13.0, 2.0, 4.0, 3.0, 0.0]  # The SNR of each expert's noise.
    # An expert is left out if its likelihood of the probe, per frame, is below this share of the best expert's.
    expert_cutoff: 0.1
    # A noisy expert is also left out if the probe's blind SNR is this far above that of all its training speakers.
    expert_margin_db: 3.0
    noise_floor_quantile: 0.1  # Cleaner clips get noise added, up to this quantile of the background clips' noise.
    pitch_weight: 0.12  # The share of pitch in a similarity; timbre has the rest.
    # The power to which the overlap of two pitch histograms is raised. Above 1, only a close match counts.
    pitch_exponent: 3.0
    cohort_weight: 0.7  # How much of the probe's top cohort mean is taken off its score.
    cohort_share: 0.3  # The share of the background speakers, the nearest to the probe, that is its top cohort.
    # Cosine to the nearest background speaker below which a voice is new, and above which it is that speaker's.
    member_cosines: [0.45, 0.7]
    # The score bias of a new voice and of a background speaker's, times the number of background speakers.
    member_biases: [0.45, -0.25]
    # The score bias of an enrolment far cleaner than any background clip: all voices so recorded sound alike to it.
    studio_bias: 0.11
    studio_db: 20.0  # How far above the background's best blind SNR that bias is reached.
    pairwise_studio_bias: true  # Whether that bias applies only as far as the probe is that clean too.
    # Usual differences with one microphone and room: in the spectral shape of the speech, and of the noise.
    condition_scales_db: [2.4, 1.2]
  robust-face:
    dark_level: 10.0  # Grey levels added before the logarithm, or the noise in shadows would dominate.
    orientations: 4  # Edge orientations. A histogram has two bins for each, as it keeps an edge's sign.
    cell_pixels: 4  # Spacing of the cells.
    cell_sigma: 3.0  # Width of a cell's Gaussian window, in pixels.
    side_pixels: 6  # Columns at each side on which no cell is centred, as they show the scene behind a narrow face.
    grain_sigma: 0.8  # Blur that removes sensor noise, in pixels.
    shading_sigma: 4.5  # Blur that is subtracted to remove shading, in pixels.
    contrast_sigma: 3.0  # Blur that gives the local contrast, in pixels.
    contrast_floor: 0.2  # The share of the face's mean edge strength that is added to the local contrast.
    quality_sigma: 3.0  # Blur that gives the coarse edges of the picture quality, in pixels. If null, `shading_sigma`.
    # Ratios of fine to coarse edges at which quality starts to rise, reaches 1, starts to fall and is back at 0.
    quality_ratios: [1.2, 1.5, 2.5, 3.2]
    frames: 8  # How many frames of a clip are looked at, spread evenly.
    damping: 1000.0  # How strongly NAP shrinks the directions in which one person's face varies; 0 leaves them.
    augmentations: 12  # Simulated cameras, lamps and poses for each background speaker, from which NAP learns too.
    search_shift: 2.0  # The grid is also laid on a probe this many pixels higher and lower, and the best match counts.
    search_zoom: 0.05  # Likewise, it is laid larger and smaller by this share.
    # Likewise, the probe is mirrored about an axis this many pixels to each side, as a turned face is off centre.
    search_sideways: 3
    cosine_share: 0.6  # The cosine's share of a cell's similarity; a Gaussian kernel of the distance has the rest.
    # Usual differences on one camera: in log size, brightness, side light, asymmetry, sharpness and backdrop.
    condition_scales: [0.1, 0.15, 0.05, 0.1, 0.1, 0.3]
  identity:
    most_for: 5.0  # The most that one stream can say for a claim, in nats.
    # The most that one stream can say against a claim, in nats. Above `most_for`, either stream has a veto.
    most_against: 7.0
    snr_halving_db: 10.0  # The voice's weight halves for each step of this size below the SNRs that it was tuned on.
    # The face's weight at the worst picture quality. Above 0, or an impostor could be judged by voice alone.
    least_face_weight: 0.5
    # The most that a voice on other equipment is expected to score above impostors, in their standard deviations.
    shifted_voice_separation: 2.5
    shifted_face_separation: 2.0  # The same for a face on another camera, or in another pose or light.
    # The least weight of the shifted kind of target, as a change of conditions may go undetected.
    min_shift_weight: 0.01
  synchrony:
    # Whether to leave out idle time, stalls, and frames in which the face is lost or dark or the mouth is covered.
    speaking_only: true
    pause_frames: 15  # Frames that are kept on each side of speech. They must cover the offset between sound and lips.
    least_light: 0.6  # A frame is dark below this share of the face's usual brightness.
    # The mouth is covered below these shares of the eyes' edges, or of the motion of cheeks and chin.
    least_mouth: [0.1, 0.5]
    # Width (sigma) of the blur in time through which the mouth is followed as the head turns. At 0 it is not.
    posture_frames: 3.0
    # Width (sigma) of the window in time in which the mouth is then located, to centre it. At 0 it is not.
    centring_frames: 12.0
    centring_spread: [0.5, 0.3]  # Standard deviations of the prior on that location, across and down, in eye distances.
    bands: 20  # Mel bands.
    low_hz: 60.0  # The bottom of the lowest band.
    high_hz: 7600.0  # The top of the highest band.
    window_samples: 400  # Length of the analysis window, at 16 kHz.
    dark_level: 10.0  # Grey levels added before the logarithm, or the noise in shadows would dominate.
    thumbnail_side: 32  # Side in pixels to which a crop is reduced.
    thumbnail_blur: 0.6  # Width (sigma) of the blur that reduces it, in its new pixels.
    spectra_per_frame: 2  # Mel spectra to a video frame. A plosive is shorter than a frame.
    band_floor: 0.001  # Added to a band's power, as a share of its mean, so that studio silence looks like any other.
    # The same as a share of all bands' mean, so that what a telephone line leaves above 4 kHz stays flat.
    spectrum_floor: 1.0e-05
    mouth_cells: [12, 10]  # Rows and columns of the grids of the lips' appearance and of the jaw's optical flow.
    lip_blur: 0.4  # Width (sigma) of a cell of the lips, in cells.
    flow_blur: 0.55  # Width (sigma) of the optical flow's window, in cells.
    # The flow's ridge, as a share of the mean squared gradient: smooth skin gets no flow rather than a wild one.
    flow_damping: 0.1
    # Rows and columns of the grid of edge strengths, from the nostrils to below the lips. Null leaves it out.
    edge_cells: [10, 8]
    # Width (sigma) of the blur in time that is taken from both streams: posture, light and channel.
    phrase_frames: 12.0
    head_rows: 2  # The top rows of the flow's grid. Their mean is the nose's motion, which is taken from all cells.
    hidden_units: 160  # Width of the audio network and of the video network.
    embedding_size: 24  # Outputs of each network.
    training_steps: 2000  # Batches that the networks are trained on.
    input_noise: 0.5  # Standard deviation of the noise that is added to their inputs in training.
    dropout: 0.2  # The share of hidden units dropped in training.
    learning_rate: 0.003  # AdamW's step size, which falls to 0 over the second half of training.
    weight_decay: 1.0  # AdamW's weight decay.
    tolerance_ms: 300.0  # The offset, either way, that a real camera may have.
    search_ms: 640.0  # How far, either way, the offset is looked for.
    talker_slack_ms: 20.0  # Added to the tolerance, as lips lead the voice by more in some people than in others.
    # The most that is taken off the agreement at an unusual offset, as each offset tried is a chance for a dub.
    offset_penalty: 1.0
    # The mean and the standard deviation of the usual offsets. Sound is more often late than early.
    usual_offset_ms: [40.0, 80.0]
    # What each unit of `sync_evidence` takes off the score: more is expected of a long, clear clip.
    evidence_weight: 1.5
    # Nothing is taken off up to this `sync_evidence`, so that a short or blurred dub gains no more.
    least_evidence: 0.5
    # Whether starting and stopping are regressed out of the sound's embedding. A dub easily matches them.
    discount_pauses: true
    outside_weight: 0.5  # How much of the lead of a better offset outside the tolerance is taken off the score.
    # An offset outside the tolerance is reported only if it scores the first, and leads those inside by the second.
    clear_offset: [4.5, 1.5]
    # Seconds of speech with the mouth in view, below which the score is 0: one syllable fits any other.
    least_speech_s: 0.7
    least_seen_share: 0.5  # The share of the speech with the mouth in view, below which the score is 0.
    # How far the embeddings' directions and frames are brought to equal strength, so that a few cannot decide.
    evening: 0.8
    # Lags over which the embeddings' autocovariances give the spread of chance. At 0 the length alone gives it.
    chance_frames: 8
    # Length beyond which the score stops growing, so that length alone cannot carry a weak correlation.
    evidence_frames: 200
    # Width (sigma) of the blur in time that is taken from the embeddings: it shows only starting and stopping.
    word_frames: 8.0
    context_frames: [2, 1]  # Frames on each side that the audio network and the video network see.
    mouth_components: 96  # Principal components of the mouth's stream.
    training_snrs_db: [20.0, 8.0]  # The networks also train on the sound in white noise at these SNRs.
    random_versions: 4  # They train on this many further versions of each sound and each mouth, distorted at random.
    max_yaw_degrees: 63.0  # Every second of those versions of the mouth is also turned, by up to this angle.
    training_tempos: [0.9, 1.3]  # Each training clip is played at a speed between these.
  mouth-motion:
    # Whether to leave out idle time, stalls, and frames in which the face is lost or dark or the mouth is covered.
    speaking_only: true
    pause_frames: 15  # Frames that are kept on each side of speech. They must cover the offset between sound and lips.
    least_light: 0.6  # A frame is dark below this share of the face's usual brightness.
    # The mouth is covered below these shares of the eyes' edges, or of the motion of cheeks and chin.
    least_mouth: [0.1, 0.5]
    dark_level: 10.0  # Grey levels added before the logarithm, or the noise in shadows would dominate.
    thumbnail_side: 32  # Side in pixels to which a crop is reduced.
    thumbnail_blur: 0.6  # Width (sigma) of the blur that reduces it, in its new pixels.
    # Distance between frames that count as neighbours. At 1, a camera slower than 25 fps would repeat a picture.
    lag_frames: 2
    region: [0.55, 0.35]  # Half the width and half the height of the region around the mouth, in eye distances.
    word_frames: 8.0  # Width (sigma) of the blur in time that is taken away: slower changes are posture and light.
    # The quantile of the frames that is scored: most of a clip may be silence, and a few frames tracking slips.
    motion_quantile: 0.85
    # The least motion, in pixels: about what noise leaves of a photograph, so that a frozen frame is no outlier.
    motion_floor: 0.02
  naturalness:
    # Whether to leave out idle time, stalls, and frames in which the face is lost or dark or the mouth is covered.
    speaking_only: true
    pause_frames: 15  # Frames that are kept on each side of speech. They must cover the offset between sound and lips.
    least_light: 0.6  # A frame is dark below this share of the face's usual brightness.
    # The mouth is covered below these shares of the eyes' edges, or of the motion of cheeks and chin.
    least_mouth: [0.1, 0.5]
    dark_level: 10.0  # Grey levels added before the logarithm, or the noise in shadows would dominate.
    thumbnail_side: 30  # Side in pixels to which the face is reduced.
    thumbnail_blur: 0.6  # Width (sigma) of the blur that reduces it, in its new pixels.
    # Distance between frames that count as neighbours. At 1, a camera slower than 25 fps would repeat a picture.
    lag_frames: 2
    # Length of the segments that are measured apart: given long enough, any face looks as it once did.
    segment_frames: 125
    far_frames: 8  # Distance from which two frames count as different moments.
    novelty_quantile: 0.3  # The quantile of the frames at which novelty is read.
    # The share of the median pixel's spread that is added to each pixel's own before dividing by it.
    novelty_damping: 0.3
    # The quantile of the squared distances between neighbouring frames that is taken as the sensor noise.
    noise_quantile: 0.1
    # The share of that noise which is taken off every squared distance, and the least share that is left.
    noise_shares: [0.7, 0.1]
    motion_floor: 0.005  # The least motion, in pixels.
    margin: 3.0  # How many standard deviations below the live median a cue must be to count against a clip.
    # The least standard deviation of each cue, or clips from one camera would make every other look fake.
    min_spreads: [0.1, 0.2]
    # Half the width of the upper face, and how far it reaches below the eyes, in eye distances.
    upper_face: [0.85, 0.65]
    # The quantile of the frames at which its motion is read. Blinks, which are easy to paste in, are rarer.
    motion_quantile: 0.4
    # The `margin` of `mouth_novelty`, whose least standard deviation is that of `upper_face`. Null leaves it out.
    mouth_margin: 3.5
  realism:
    # Whether to leave out idle time, stalls, and frames in which the face is lost or dark or the mouth is covered.
    speaking_only: true
    pause_frames: 15  # Frames that are kept on each side of speech. They must cover the offset between sound and lips.
    least_light: 0.6  # A frame is dark below this share of the face's usual brightness.
    # The mouth is covered below these shares of the eyes' edges, or of the motion of cheeks and chin.
    least_mouth: [0.1, 0.5]
    dark_level: 10.0  # Grey levels added before the logarithm, or the noise in shadows would dominate.
    thumbnail_side: 32  # Side in pixels to which a crop is reduced.
    thumbnail_blur: 0.6  # Width (sigma) of the blur that reduces it, in its new pixels.
    # Distance between frames that count as neighbours. At 1, a camera slower than 25 fps would repeat a picture.
    lag_frames: 2
    # Length of the segments that are measured apart: given long enough, any face looks as it once did.
    segment_frames: 125
    far_frames: 8  # Distance from which two frames count as different moments.
    novelty_quantile: 0.3  # The quantile of the frames at which novelty is read.
    # The share of the median pixel's spread that is added to each pixel's own before dividing by it.
    novelty_damping: 0.3
    # The quantile of the squared distances between neighbouring frames that is taken as the sensor noise.
    noise_quantile: 0.1
    # The share of that noise which is taken off every squared distance, and the least share that is left.
    noise_shares: [0.7, 0.1]
    motion_floor: 0.005  # The least motion, in pixels.
    # The least standard deviation of each sign, or clips from one camera would make every other look fake.
    sign_spreads: [0.2, 0.6, 0.3, 0.2]
    sign_range: [-3.0, 2.0]  # The limits of a sign, in standard deviations, so that no one of them decides.
    margin: 2.6  # How many standard deviations below the live median the signs' sum must be to count against a clip.
    # Nats for each standard deviation of that sum. It is low, or this weak cue would blur the verdict on dubs.
    slope: 0.5
  lfcc-gmm:
    trains_on: [loudspeaker]  # The attacks that the fake GMM is trained on.
    mixtures: 512  # Gaussians in each GMM.
    iterations: 10  # EM steps.
    max_frames: 1500000  # The most training frames of each class. A larger class is subsampled at random.
  playback:
    trains_on: [loudspeaker]  # The attacks that it is trained on.
    hidden_units: 96  # Size of the network's hidden layer.
    epochs: 5  # Passes over the training frames, before a last one at a tenth of the learning rate.
    # The most frames drawn from each class, so that training time does not grow with the corpus.
    training_frames: 40000
    equaliser_db: 1.5  # Scale of the random equaliser on every training frame, which stands for unseen microphones.
    tilt_db: 2.0  # Standard deviation of that equaliser's slope, in decibels an octave.
    # The most that a training frame's noise is lowered by. Otherwise a noisy corpus teaches that noise means live.
    denoising_db: 20.0
    # The natural log of the greatest factor on a training frame's frequencies, which stands for higher voices.
    frequency_warp: 0.3
    proximity_db: 12.0  # The greatest bass boost on half of the live training frames, as from a close microphone.
    low_hz: 85.0  # Lower bands are ignored: they hold the training corpus's mains hum, not speech.
    # Bands further below a frame's mean power are raised to that level, which hides a codec's spectral holes.
    floor_db: 30.0
    # A channel is narrowband if its level at 4.4 to 5.1 kHz, less that at 2.5 to 3.4 kHz, is below this.
    min_treble_db: -35.0
    # Added to the mean log odds. The default accepts other microphones; -0.8 suits the training corpus's alone.
    margin: 1.1
    slope: 2.5  # Nats for each unit of that sum.
  face-forgery:
    trains_on: [all-recorded]  # The attacks that it is trained on.
    ridge: 3.0  # Added to the variance of each standardised feature.
    fake_weight: 0.3  # The fakes' share of the within-class covariance. The rest is the live clips'.
    max_deviation: 3.0  # Standardised features are clipped to this size, so that no single one decides.
    folds: 4  # Folds of the training speakers. Their held-out scores select the attacks and calibrate the LLR.
    # An attack is ignored if its held-out fakes score fewer standard deviations than this below the live clips.
    min_separation: 0.5
  voice-forgery:
    trains_on: [all-recorded, vocoded]  # The attacks that it is trained on.
    # A fake's distance from the live mean, in standard deviations. It is not fitted, as unseen generators are closer
    # to live speech than the training fakes may be. The LLR is 0 at about half of it.
    shift: 5.0
    # The least centre of each live cue: log(1 + periodicity), pulse skewness and negated phase coherence. They are
    # those of talks and audiobooks from many microphones, as one studio's phase response can lower its skewness.
    min_centres: [1.05, 0.38, -0.44]
    # The least standard deviation of each live cue, as one corpus varies less than unseen microphones and rooms do.
    min_deviations: [0.2, 0.2, 0.04]
    iterations: 50  # EM steps for the mixture weights.
    min_detected_share: 0.25  # It abstains unless it rejects at least this share of the training fakes of some attack.
  liveness:
    # The attacks that synchrony is calibrated against. Add `shifted` only with a tight `tolerance_ms`.
    out_of_step: [mismatch]
    # What synchrony must reach by itself, or a camera on which the other cues score high would let dubs pass.
    min_synchrony_llr: 0.5
    # What naturalness must reach by itself, as the score's threshold is tuned on dubs, and not on animations.
    min_naturalness_llr: 0.0
    # Systems that join `parts`, if it has all the default roles, wherever the training corpus can train them.
    # The role of each is its name with underscores, so voice-forgery replaces the variant that needs no recorded fake.
    trained_cues: [face-forgery, voice-forgery]
    # The recorded fakes that the training corpus needs for that. The threshold is then tuned against them too.
    min_training_fakes: 20
  recommended:
    # The LLR that voice and face must each reach, in nats, so that neither can overrule the other.
    least_stream_llr: 0.0
    # What their sum must reach. Equal errors in one studio give a threshold too low for other equipment.
    least_both_streams_llr: 5.0
    # Whether the soft minimum takes in the LLRs of voice and face as well, so that the score counts against swaps.
    streams_in_score: true
    # Nats added to those two there, as if swaps were rarer. At 0, a weak voice would blur the score against fakes.
    stream_offset: 2.0
  challenge:
    # The fit at which the LLR is 0: the one that 1% of wrong prompts reach, as a false accept costs more.
    even_fit: -0.03
    # Nats of LLR for each unit of fit. Both belong to the built-in recogniser, and prompts of six words or more.
    slope: 4.5
    # How much other speech may come between the words. More could lend them somebody else's voice and lips.
    aside_s: 0.5
    margin_s: 1.0  # How much silence on each side of the words `verify` judges with them.
  joins:
    dark_level: 10.0  # Grey levels added before the logarithm, or the noise in shadows would dominate.
    weights: [-3.6, 5.6, -12.6]  # Nats of LLR for each unit of jump, calm and dip.
    offset: 7.9  # The LLR where all three are 0.
    jump_share: 0.2  # The share of the steps between head crops, the worst, that gives the jump.
    calm_quantile: 0.25  # The quantile of those steps that gives the calm.
    dip_share: 0.08  # The share of the frames, the most blurred, that gives the dip.
    # How much more may stay unexplained in a step for each pixel of the face's crop that the head moves.
    motion_allowance: 0.35
  prompted:
    # The LLR that voice and face must each reach, in nats, so that neither can overrule the other.
    least_stream_llr: 0.0
    # What their sum must reach. Equal errors in one studio give a threshold too low for other equipment.
    least_both_streams_llr: 5.0
    # Whether the soft minimum takes in the LLRs of voice and face as well, so that the score counts against swaps.
    streams_in_score: true
    # Nats added to those two there, as if swaps were rarer. At 0, a weak voice would blur the score against fakes.
    stream_offset: 2.0
  neural-voice:
    noise_share: 0.2  # The share of a clip's frames, the quietest, that gives its noise spectrum.
    # How much further from the noise than those frames a frame must be to be speech, by Itakura-Saito distance.
    vad_margin: 0.25
    min_speech_share: 0.3  # The least share of a clip's frames that the VAD keeps.
    vad_context: 2  # Frames on each side over which a frame's level and distance are averaged.
    snr_range_db: [-15.0, 45.0]  # The limits of the blind SNR estimate.
    pitch_candidates: [65.0, 420.0, 160]  # The lowest and highest pitch that are tried, in hertz, and how many in all.
    pitch_bins: [60.0, 450.0, 64]  # The same for the bins of the histogram.
    pitch_sigma: 0.05  # Width of the histogram's Gaussian kernel in log frequency: 0.058 is a semitone.
    harmonics_below_hz: 2000.0  # The top of the comb.
    voicing_threshold: 1.8  # The comb's response above which a frame starts to count as voiced.
    # The SNR of each copy's white noise. Each costs one or two runs of the network for a clip that is learnt from.
    # null means [10, 4, 0, -4], or no copies in a study that has a trial list and declares only the clean condition.
    copy_snrs_db: null
    speaker_clips: 12  # The most clips of a speaker that are embedded so, evenly spaced.
    snr_sigma_db: 3.0  # Copies weigh by a Gaussian of this width about the probe's blind SNR.
    clean_weight: 0.2  # The share of an enrolment that stays clean, whatever the probe's SNR.
    cohort_weight: 0.15  # How much of AS-norm's offset is taken off a cosine.
    cohort_share: 0.5  # The share of the background speakers, the nearest, that is the top cohort.
    pitch_weight: 0.3  # The share of pitch, which outlasts noise, in a score. 0 leaves the network alone.
    # A target's cosine is taken to grow between these lengths of speech. Shorter speech gets no further help.
    speech_seconds: [1.5, 4.0]
    length_exponent: 0.6  # It grows as the length to this power.
    # In noise it falls as this power of the cosine between the background's clips and their noisy copies.
    noise_exponent: 0.15
    uncopied_share: 0.7  # Without copies, the share of its cosine that a target is taken to keep in heavy noise.
    uncopied_snrs_db: [-8.0, 4.0]  # That share rises to 1 between these blind SNRs of the probe.
  neural-face:
    cohort_weight: 0.3  # How much of AS-norm's offset is taken off a cosine.
    cohort_share: 0.5  # The share of the background speakers, the nearest, that is the top cohort.
    # A score rises slowly above this. More shows the same camera and day, which a threshold must not come to ask.
    ceiling: 0.6
  neural-identity:
    most_for: 5.0  # The most that one stream can say for a claim, in nats.
    # The most that one stream can say against a claim, in nats. Above `most_for`, either stream has a veto.
    most_against: 7.0
    snr_halving_db: 10.0  # The voice's weight halves for each step of this size below the SNRs that it was tuned on.
    # The face's weight at the worst picture quality. Above 0, or an impostor could be judged by voice alone.
    least_face_weight: 0.5
    # The most that a voice on other equipment is expected to score above impostors, in their standard deviations.
    shifted_voice_separation: 2.5
    shifted_face_separation: 2.0  # The same for a face on another camera, or in another pose or light.
    # The least weight of the shifted kind of target, as a change of conditions may go undetected.
    min_shift_weight: 0.01
  neural:
    # Whether the soft minimum takes in the LLRs of voice and face as well, so that the score counts against swaps.
    streams_in_score: true

# The same for attacks, such as my-attack: {class: my_attack.py:MyAttack}
attacks:
  still:
    fakes: 4  # Fakes of each probe. Each holds a frame from another part of the clip.
  photo:
    drift: 0.01  # Standard deviation of the picture's position, as a share of its width.
    tilt_degrees: 3.0  # Standard deviation of its tilt away from the camera.
    noise: 1.5  # Standard deviation of the sensor noise, in grey levels.
  shifted:
    min_ms: 200.0  # The smallest shift drawn. Early and late are equally likely.
    max_ms: 500.0  # The largest shift drawn.
    fixed_ms: null  # A signed shift to use instead of a drawn one. Positive makes the audio late.
  animated:
    key_frames: 12  # How many mouth shapes the face is made from.
    noise: 0.8  # Standard deviation of the sensor noise, in grey levels.
  puppet:
    liveliness: 1.0  # How much the mouth moves, where 1 is as much as the speaker's own.
    noise: 0.8  # Standard deviation of the sensor noise, in grey levels.
  spliced:
    cut_cost: 0.5  # The fixed cost of a cut. Lower fits the sound better, with more cuts.
  transplant:
    key_frames: 12  # How many mouth shapes the new mouth is made from.
    noise: 0.8  # Standard deviation of the sensor noise on the new mouth, in grey levels.
  reused:
    # The clip says less than this share of the prompt's words, as it nearly always does with `avlive challenge`.
    shared_below: 0.5
  wordsplice:
    takes: 6  # How many clips with each word the attacker holds, if there are so many.
    morph_frames: 4.0  # Length of the morph at a join. At 0 it is a cut.
    fade_ms: 20.0  # Length of the sound's cross-fade.
  loudspeaker:
    # A directory of measured loudspeaker impulse responses, which replace the simulated frequency response.
    responses: ''
    bass_hz: [100.0, 1000.0]  # Range of the loudspeaker's lower band limit: from a cabinet to a phone.
    # Range of its upper band limit. Within it, a large driver has a lower limit than a small one.
    treble_hz: [4000.0, 16000.0]
    drive: [0.0, 0.8]  # Range of its distortion, where 0 is linear.
    recording_distance_m: [0.05, 0.5]  # Range of the distance from the talker to the attacker's microphone.
    distance_m: [0.1, 1.0]  # Range of the distance from the loudspeaker to the verifier's microphone.
    rt60_s: [0.15, 0.7]  # Range of each room's reverberation time.
    snr_db: [20.0, 50.0]  # Range of the signal-to-noise ratio in the verifier's room.
    # Fakes of each background clip for a system that trains on this attack. Each has a live counterpart.
    training_draws: 3
  screen:
    moire: 0.08  # The greatest contrast of the moiré from the display's pixel grid.
    banding: 0.05  # The greatest contrast of the refresh bands.
    glare: 0.25  # The greatest brightness of the reflection, as a share of white.
    tilt_degrees: 4.0  # Standard deviation of the display's tilt away from the camera.
    drift: 0.006  # Standard deviation of its position in the hand, as a share of its width.
    noise: 1.5  # Standard deviation of the sensor noise, in grey levels.
  recapture:
    # A directory of measured loudspeaker impulse responses, which replace the simulated frequency response.
    responses: ''
    bass_hz: [100.0, 1000.0]  # Range of the loudspeaker's lower band limit: from a cabinet to a phone.
    # Range of its upper band limit. Within it, a large driver has a lower limit than a small one.
    treble_hz: [4000.0, 16000.0]
    drive: [0.0, 0.8]  # Range of its distortion, where 0 is linear.
    recording_distance_m: [0.05, 0.5]  # Range of the distance from the talker to the attacker's microphone.
    distance_m: [0.1, 1.0]  # Range of the distance from the loudspeaker to the verifier's microphone.
    rt60_s: [0.15, 0.7]  # Range of each room's reverberation time.
    snr_db: [20.0, 50.0]  # Range of the signal-to-noise ratio in the verifier's room.
    # Fakes of each background clip for a system that trains on this attack. Each has a live counterpart.
    training_draws: 3
    moire: 0.08  # The greatest contrast of the moiré from the display's pixel grid.
    banding: 0.05  # The greatest contrast of the refresh bands.
    glare: 0.25  # The greatest brightness of the reflection, as a share of white.
    tilt_degrees: 4.0  # Standard deviation of the display's tilt away from the camera.
    drift: 0.006  # Standard deviation of its position in the hand, as a share of its width.
    noise: 1.5  # Standard deviation of the sensor noise, in grey levels.
  vocoded:
    # The vocoders. Each fake draws one of them, and one value from each of the lists below.
    methods: [griffin-lim, source-filter]
    hops: [80, 128, 160, 200, 256]  # Frame shifts, in samples at 16 kHz.
    mel_bands: [80, 100, 128]  # Sizes of the mel spectrogram that `griffin-lim` inverts.
    iterations: [16, 32]  # Iteration counts of `griffin-lim`.
    # Frequencies above which `source-filter` excites voiced frames with noise in place of pulses.
    voiced_below_hz: [2000.0, 4000.0, 6000.0]
    training_draws: 1  # Fakes of each background clip for a system that trains on this attack.
  self-blended:
    blur: 0.035  # The greatest standard deviation of the blur, as a share of the distance between the eyes.
    lag: 0.4  # The greatest weight of the previous frame in each rendered frame.
    jitter: 0.006  # The greatest standard deviation of the position from frame to frame, in the unit of `blur`.
    flicker: 0.012  # The greatest standard deviation of the local gain from frame to frame.
    # Training fakes of each background clip. Each has a live counterpart with the same downscaling and compression.
    training_draws: 1

# Features of your own, such as my-feature: {class: my_feature.py:MyExtractor}
extractors:
  lfcc:
    cepstra: 19  # How many coefficients to keep, the zeroth included.
    bands: 70  # Triangular filters, evenly spaced from 0 to `high_hz`.
    high_hz: 8000.0  # The top of the highest filter.
    window_ms: 30  # Length of the Hamming window. Frames overlap by half.
  channel:
    range_db: 22.0  # How far below the clip's peak level a frame may be.
    max_frames: 128  # The most frames to keep, evenly spaced.
    # The levels are rounded to this step, which compresses them to about a quarter. At 0 they are not rounded.
    level_step_db: 1.0
  vocoder-artefacts:
    # Sample rates of generators. Each, divided by each of `generator_hops`, is a candidate frame rate.
    generator_rates_hz: [16000.0, 22050.0, 24000.0, 44100.0, 48000.0]
    # Upsampling factors of generators, from their input frames or from an inner layer to their output.
    generator_hops: [2, 4, 5, 8, 10, 16, 20, 32, 40, 64, 80, 128, 160, 200, 256, 300, 320, 480, 512]
    min_frame_rate_hz: 50.0  # Lower candidates are dropped, as AAC and MP3 have such frame rates.
    # Candidates that are dropped too: those of mains buzz, and of the packets of a USB microphone.
    excluded_rates_hz: [120.0, 1000.0]
    # The multiples of a frame rate that are counted. Lower ones also come from the pitch, mains hum and codecs.
    line_range_hz: [300.0, 12000.0]
    lag_count: 64  # Lags of the autocorrelation. Sensitivity and CPU time both rise with it.
    # The whitening divisor includes this multiple of each band's noise power, so that buzz in pauses counts less.
    noise_weight: 2.0
    tone_ratio: 3.0  # A bin this many times the local mean magnitude is a steady tone, such as hum, and is removed.
    segment_s: 4.0  # The clip is divided into equal segments of at most this length.
    # How many of them are analysed, the loudest. More would accumulate a codec's weak periodicity in a long clip.
    max_segments: 2
    # How far below the 95th percentile of the frame levels a frame may be, for the pulse and phase measures.
    range_db: 18.0
  recogniser:
    floor_db: 50.0  # White noise is added this far below the peak, as the model knows no digital silence.
    noise_share: 0.15  # The share of a clip's frames, the quietest, that gives its noise.
    channel_iterations: 8  # Iterations of EM that estimate the channel.
    variance_scale: 1.2  # Widens every Gaussian, for what the series leaves out.
    phone_cost: 3.0  # What the free loop pays for each phone, in nats.
    other_speech_cost: 3.0  # What speech outside the prompt's words costs, in nats a frame, while they are looked for.
    margin_s: 0.5  # The words are then fitted to all speech from this long before them to this long after.
    # The free loop's share in the rival of a word. The rest is the mean phone, which noise moves the other way.
    loop_share: 0.5
    # How much better than silence the phones must explain the median word, in nats a frame. Every word's fit loses
    # the shortfall, because in steady noise all phones fit alike, and so any prompt fits as well as its rivals.
    min_speech_nats: 4.0
  face-dynamics:
    long_lag_frames: 12  # The interval over which the long-term residual is measured.
    # The share of the frames in which the mouth counts as resting, and also the share in which it counts as moving.
    rest_share: 0.33
    # How far the moving mouth may be from the tracked one, across and down: standard deviations in face units.
    mouth_search: [0.3, 0.2]
    mouth_smoothing_frames: 12.0  # Standard deviation of the time window over which the moving mouth is located.
    level_floor: 0.01  # Grey levels that are added before taking a log, so that a frozen frame gives a finite value.

model: recommended  # The system that model.npz holds, for the commands.

metrics:
  resamples: 1000  # Draws of speakers behind each 95% interval.
  costs:
    dcf_p_target: 0.01  # DCF: the prior of a target trial.
    dcf_c_miss: 1.0  # DCF: the cost of rejecting a target.
    dcf_c_false_accept: 1.0  # DCF: the cost of accepting an impostor or an attack.
    adcf_p_impostor: 0.0095  # a-DCF: the prior of an impostor.
    adcf_p_attack: 0.05  # a-DCF: the prior of an attack. Targets have what these two leave.
    adcf_c_miss: 1.0  # a-DCF: the cost of rejecting a target.
    adcf_c_impostor: 10.0  # a-DCF: the cost of accepting an impostor.
    adcf_c_attack: 10.0  # a-DCF: the cost of accepting an attack.
    tdcf_p_impostor: 0.0095  # t-DCF: the prior of an impostor.
    tdcf_p_attack: 0.05  # t-DCF: the prior of an attack. Targets have what these two leave.
    tdcf_c_miss: 1.0  # t-DCF: the cost of rejecting a target, by either system.
    tdcf_c_impostor: 10.0  # t-DCF: the cost of accepting an impostor.
    tdcf_c_attack: 10.0  # t-DCF: the cost of accepting an attack.
    apcer_level_pct: 5.0  # The APCER (against impostors, the FAR) at which `bpcer_at_apcer_pct` is read.

# The pairs of the table of min t-DCF and t-EER, such as [{identity: mfcc, countermeasure: synchrony}].
# null means identity and neural-identity, each with liveness, where the tables have their cells.
tandem: null

# The default target builds the cells of these tables: whole groups, or single tables such as ch-2.
# The group avlive has the first six, and liveness-noise and liveness-shifted.
tables: [overview, identity-strict, identity-paper, identity-conditions, liveness-cues, liveness-conditions, chetty-hossain, liu-huang]

# Such as [{name: noisy, protocol: strict, systems: [mfcc, cca], conditions: [clean, white-0db]}].
# A table has a row for each system, and a column for each pair of against (default: impostor) and conditions.
# protocol: paper (the default), strict or given.
# measure: the column of cells.csv to print, such as min_dcf. Only eer_pct, the default, has intervals and figures.
# caption: plain text, which the corpus's name follows.
# row_labels, column_labels: text by system; and by attack, condition or whole column, such as "mismatch, clean".
own_tables: []

# Such as [{system: mfcc, grid: {mixtures: [4, 8], relevance: [4, 16]}}], with up to 1,000 points.
# Each point is a variant, such as mfcc@mixtures-4-relevance-16, and points share the stages that they can.
# setting, values: in place of grid, for one setting.
# against: impostor (the default) or an attack, on clean trials. No best point is selected against replay.
# protocol: by default the corpus's own, or else strict, or paper if there are too few speakers for strict.
sweeps: []

report:
  show_faces: false  # Whether the report may show participants' faces.
  figure_titles: true  # If false, the titles are left out of the figures and go into their captions.
  # Of every figure: column (3 inches), or 3 to 12 inches. With null, each is as wide as its panels need.
  figure_width: null
  errors_per_cell: 2  # False accepts, and false rejects, that errors.html lists for each main cell.
  max_error_clips: 90  # Clips that errors.html can play. Each cell's worst error gets its clips first.
  colour_error_clips: false  # If false, they are grey, as the built-in systems see them, which takes half the time.
