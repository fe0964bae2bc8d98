# For `snakemake --sdm conda`. The jobs import cwcf itself from the checkout.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch-gpu>=2.6
  - py-xgboost >=3 cpu*
  - numpy>=2
  - pandas>=2.2
  - scipy>=1.15
  - scikit-learn>=1.6
  - statsmodels
  - matplotlib-base
  - jinja2
  - pooch
  - requests
  - filelock
  - charset-normalizer
  - narwhals
  - openpyxl
  - pyarrow
