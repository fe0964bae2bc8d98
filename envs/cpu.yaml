# For `snakemake --sdm conda`. The jobs import cwcf itself from beside the workflow.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-cpu>=2.6
  - py-xgboost >=3 cpu*
  - lightgbm>=4.5
  - joblib
  - numpy>=2
  - pandas>=2.2
  - scipy>=1.15
  - scikit-learn>=1.6
  - statsmodels
  - matplotlib-base
  - jinja2
  - platformdirs
  - urllib3>=2.6.3
  - jsonschema
  - pyyaml
  - psutil
  - requests
  - filelock
  - chardet>=7.8
  - narwhals
  - python-calamine
  - pyreadstat
  - pyarrow
