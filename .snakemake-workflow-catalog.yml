# How the Snakemake workflow catalogue presents this workflow.
usage:
  mandatory-flags:
    desc: >-
      No flags are needed, and no conda or apptainer deployment is used. Install songabc with pip (`pip install .` in
      a clone), and run the Snakemake that comes with it.
    flags: ""
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  # songabc writes its own report.html, in place of `snakemake --report`.
  report: false
