# For clusters. From the top of a clone: conda env create -f environment.yml (or micromamba create -f ...)
name: songabc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - h5py>=3.11
  - matplotlib-base>=3.9
  - numba>=0.68,<0.69
  - numpy>=2.0
  - pandas>=2.2
  - scikit-learn>=1.6
  - scipy>=1.13
  - pip
  # Snakemake is not on conda-forge. MPI comes this way too, so that the environment holds only one.
  - pip:
      - --editable .
