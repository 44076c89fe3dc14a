# A study of about a minute that uses every kind of job.
demo: {speakers: 4, clips_per_session: [2, 1, 1], seconds: 1.6}
noise: {snr_db: [0]}
tables: []
own_tables:
  - {name: noise, systems: [mfcc, mfcc+eigenlip], conditions: [clean, white-0db]}
  - {name: photo, systems: [cca-corr], against: [photo]}
