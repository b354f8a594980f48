# Written by make schema, from src/songabc/config.py.
additionalProperties: false
anyOf:
- required:
  - data
- required:
  - contours
- required:
  - power
description: 'A songabc study: see docs/configuration.md. Once read, paths are absolute, and None means left out.'
properties:
  data:
    description: The table to fit.
    title: Data
    type: string
  contours:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: 'In place of `data`: measurements to make syllable types from.'
    title: Contours
  syllables:
    additionalProperties: true
    default: {}
    description: How types are made from `contours`.
    title: Syllables
    type: object
  design:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: 'For song_development: the table of songs that each bird heard.'
    title: Design
  columns:
    additionalProperties: true
    default: {}
    description: Settles a table that could be read in two ways.
    title: Columns
    type: object
  populations:
    anyOf:
    - type:
      - array
      - string
      - number
    - type: 'null'
    default: null
    description: The populations of the table to use. Left out, all.
    title: Populations
  model:
    default: conformity
    description: conformity, attrition, song_development, or FILE.py:NAME for your own.
    title: Model
    type: string
  models:
    additionalProperties: true
    default: {}
    description: 'In place of `model`: several to compare, each with a name and keys of its own.'
    title: Models
    type: object
  command:
    anyOf:
    - type:
      - array
      - string
      - number
    - type: 'null'
    default: null
    description: 'In place of `model`: a program that simulates.'
    title: Command
  deterministic:
    default: false
    description: Whether the simulator is meant to have no randomness.
    title: Deterministic
    type: boolean
  check_simulator:
    default: true
    description: Whether to try the simulator before any job starts.
    title: Check Simulator
    type: boolean
  output:
    description: The output folder. Left out, results/ and the table's name.
    title: Output
    type: string
  seed:
    default: 1
    description: With the rest of the study, it fixes every particle.
    maximum: 9007199254740991
    minimum: 0
    title: Seed
    type: integer
  particles:
    anyOf:
    - maximum: 1000000
      minimum: 10
      type: integer
    - type: 'null'
    default: null
    description: The size of the posterior. Left out, 1000 if the budget allows.
    title: Particles
  epsilon:
    anyOf:
    - items:
        type: number
      type: array
    - type: number
    - type: 'null'
    default: null
    description: Thresholds to follow, or one to reach. Left out, threshold 0.
    title: Epsilon
  max_simulations:
    anyOf:
    - maximum: 1000000000000
      minimum: 1
      type: integer
    - type: 'null'
    default: null
    description: A hard limit, the pilot included.
    title: Max Simulations
  min_acceptance:
    anyOf:
    - maximum: 1
      minimum: 1.0e-08
      type: number
    - type: 'null'
    default: null
    description: The acceptance rate below which a fit to a threshold stops.
    title: Min Acceptance
  sampler:
    anyOf:
    - enum:
      - guided
      - paper
      type: string
    - type: 'null'
    default: null
    description: Gives the ABC posterior at a threshold, without a learned likelihood.
    title: Sampler
  projection:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: pls, auto, published or none. It sets the scale of `epsilon`.
    title: Projection
  adjustment:
    anyOf:
    - enum:
      - none
      - local_linear
      type: string
    - type: 'null'
    default: null
    description: Gives the ABC posterior, adjusted or not.
    title: Adjustment
  pilot:
    anyOf:
    - maximum: 1000000
      minimum: 20
      type: integer
    - type: 'null'
    default: null
    description: Simulations from the prior. Left out, the run decides.
    title: Pilot
  priors:
    additionalProperties: true
    default: {}
    description: 'For each parameter, a fixed number or a prior such as {uniform: [0, 1]}.'
    title: Priors
    type: object
  settings:
    additionalProperties: true
    default: {}
    description: The model's settings, such as `years`.
    title: Settings
    type: object
  truth:
    additionalProperties:
      type: number
    default: {}
    description: 'For simulated data: true values, to be shown beside the estimates.'
    title: Truth
    type: object
  report:
    default: true
    description: Whether to write report.html.
    title: Report
    type: boolean
  analyses:
    additionalProperties:
      type: integer
    default: {}
    description: 'How many simulations to make for: replays, predictive, signatures, validation, trials.'
    title: Analyses
    type: object
  power:
    anyOf:
    - additionalProperties: true
      type: object
    - type: 'null'
    default: null
    description: 'For the target `power`: birds, populations, repertoires and conformity.'
    title: Power
  batches:
    default: 1
    description: Jobs per generation.
    maximum: 10000
    minimum: 1
    title: Batches
    type: integer
  ranks:
    anyOf:
    - maximum: 10000
      minimum: 1
      type: integer
    - type: 'null'
    default: null
    description: MPI ranks per job. Left out, --cores, or 4 on a cluster.
    title: Ranks
  simulation_time_limit:
    anyOf:
    - maximum: 10000000
      minimum: 0.01
      type: number
    - type: 'null'
    default: null
    description: Seconds after which a simulation is killed.
    title: Simulation Time Limit
  on_timeout:
    default: fail
    description: Whether a killed simulation ends the job or is rejected.
    enum:
    - fail
    - reject
    title: On Timeout
    type: string
required: []
title: Config
type: object
