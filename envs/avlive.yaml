# What the jobs import, at the versions of requirements.txt, and as the same wheels.
# avlive and Snakemake stay out. A script then takes them from the Python that started the workflow, so it runs the very
# code that the Snakefile fingerprinted.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - annotated-types==0.9.0
      - audioread==3.1.0
      - av==18.1.1
      - certifi==2026.10.19.post1
      - cffi==2.1.1
      - charset-normalizer==3.5.3
      - cloudpickle==3.1.3
      - contourpy==1.3.3
      - cycler==0.12.1
      - decorator==5.3.2
      - et-xmlfile==2.0.0
      - fonttools==4.69.1
      - idna==3.22
      - jinja2==3.1.6
      - joblib==1.6.0
      - kiwisolver==1.5.1
      - lazy-loader==0.6
      - librosa==0.11.0
      - llvmlite==0.50.0
      - markupsafe==3.0.4
      - matplotlib==3.11.2
      - msgpack==1.2.4
      - narwhals==2.31.0
      - numba==0.68.1
      - numpy==2.4.6
      - opencv-contrib-python-headless==5.1.0.95
      - openpyxl==3.1.5
      - packaging==25.0
      - pandas==3.1.2
      - pillow==13.0.0
      - platformdirs==4.16.0
      - pooch==1.9.0
      - pyarrow==27.0.0
      - pycparser==3.12
      - pydantic==2.14.4
      - pydantic-core==2.50.5
      - pyparsing==3.3.4
      - python-dateutil==4.0.0
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - seaborn==0.13.2
      - soundfile==0.14.0
      - soxr==1.2.0
      - threadpoolctl==3.8.0
      - typing-extensions==4.16.0
      - typing-inspection==0.4.5
      - tzdata==2026.6
      - urllib3==2.8.1
variables:
  PYTHONNOUSERSITE: "1"  # Another avlive in ~/.local would come first.
