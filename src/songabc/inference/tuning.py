"""Every tuned constant of the default fit, and then of fits to a threshold. docs/method.md gives the context."""

# The learned likelihood's networks
UNITS = 64
MEMBERS = 3
COMPONENTS = 5
MAX_CORRELATED = 12  # dimensions; beyond them the components share their correlations
BATCH = 192
LEARNING_RATES = (0.01, 0.6), (0.002, 0.4)  # each with its share of the steps
WEIGHT_DECAY = 0.002
STEPS_PER_LOOK = 100  # at the held-out rows
PROGRESS = 5e-4  # in their loss
PATIENT_LOOKS, PATIENT_EPOCHS = 3, 6
MAX_LOOKS, MAX_EPOCHS = 160, 200
MAX_ROWS, HELD_OUT_ROWS = 60_000, 3072

# Its summaries
TAIL = 10  # spreads, beyond which a value is compressed
SPARE_STATISTICS = 4  # beyond two for each parameter, before they are reduced to summaries
BANDS, LAGS, MIN_SERIES = 12, 8, 20
MAX_NETWORK_INPUTS = 128
FAINTNESS = 0.3  # the length of a block of them
MAX_SQUARED = 400  # statistics
MIN_EXPLAINED = 0.01  # of a parameter's variance, by its summary
SQUARE_WORTH = 0.2
SUMMARY_NOISE, STATISTIC_NOISE = 0.1, 0.01  # of the scatter; it keeps tied values from making the density singular

# Its proposals
TEMPERING = 0.5
WIDENING = 0.8  # a further power, for what the mixture misses
FOCUS, PRIOR_SHARE = 0.4, 0.05  # the shares drawn from the posterior itself, and from the prior
FOCUS_FROM = 6  # informed parameters; with fewer, the tails need those simulations more
REGION = 0.0005  # the share of a proposal that lies outside its region
REGION_COMPONENTS = 8
MIN_ROWS = 150
DECIMALS = 9  # to which the networks see a parameter, on the probit scale
LIKELY_VALID = 0.1
WALKERS = 2000
MOVES, MOVES_PER_TEMPERATURE = 8, 3
REACH = 1.5  # of the next proposal around a posterior that presses outwards, over the last one's
RIM, PRESSING = 0.02, 0.1  # a posterior with this much weight in that outermost share of its region may lie beyond
OUTSIDE, USUAL_ROWS = 0.999, 4000  # data lie outside the model if the likelihood fits that share of these better

# Its checks and stopping
CANDIDATES_IN_CHECK, TESTS_IN_CHECK, FEWEST_CHECKS = 1200, 400, 50
FALSE_FAULTS = 0.01
FALSE_MISFITS = 0.002  # rarer than a warning, since each costs a sound result
MAX_SQUARED_SCORE = 25
MAX_BIAS = 0.2  # posterior standard deviations
MAX_WIDTH_ERROR = 0.12
SETTLED, SETTLING, UNSETTLED = 0.045, 0.12, 0.25  # changes in the posterior, in its standard deviations
AMPLE_GENERATIONS = 3  # the smallest training set that may settle, in first generations
GENERATION, GENERATION_WITH_ENDINGS = 2000, 500
BUDGET, BUDGET_PER_PARAMETER, BUDGET_WITH_ENDINGS = 50_000, 4000, 6000
ACCEPTED_SHARE = 0.1
ACCEPTED = 400  # particles in the ABC posterior of all the generations, at least
DRAWS = 10_000
MAX_LESSONS = 25
OUTSIDE_LESSONS = 4  # in a row, after which the data are taken to lie outside the model
APPROACH = 0.7  # unless their misfit has fallen to this share meanwhile
MAX_WEIGHT = 10  # of a draw that seemed impossible and was not

# Its histories
STAGES = (0.1, 0.9, 3, 0.2), (0.12, 0.7, 3, 0.3), (0.2, 0.5, 3, 0.4), (0.28, 0.3, 6, 0.5), (0.16, 0.0, 6, 0.5)
FEW_POPULATIONS = 6  # with more, proposals are tempered further
UNSETTLED_HISTORIES = 0.35  # their last two likelihoods differ mostly by the luck of training, which both have
CHECK_SHARE = 0.14
WORK, WORK_DECLINE = (1200, 6000), 0.6  # full simulations of one population, and the power by which more need fewer
USUAL_WORK = 500  # at least, for a model without a budget; each population's own parameters need that many
FEWEST_IN_RATION = 50, 120  # full simulations, and shortened ones
TIME_MATTERS = 0.3  # posterior sds, if the histories ended halfway
PAIRS, LEAST_POWER = 100, 0.1  # for each simulation that corrects the likelihood
TAIL_MARGIN = 2  # on the errors that those show; with only their usual size allowed for, 95% intervals hold 90%
LEAST_ERROR = 0.035  # of a network, in one population's sd; few simulations cannot show it, but it adds up
POOLED_UNITS, POOLED_COMPONENTS = 32, 3
SMALLEST_RATION = 20  # under a limit
FULL_WORTH = 3  # short simulations that teach as much as a full one
POOLED_WALKERS, BLOCK_COMPONENTS = 1000, 3
MAX_SAMPLES = 200_000
NARROW = 0.5  # a population's own parameter is drawn from its prior until its sd falls to this share

# Fits to a threshold: evidence
FOLDS = 3
CLEAR_GAIN = 2  # standard errors
CLEAR_CORRELATION = 4  # standard errors
MIN_REGRESSION_ROWS = 20  # effective ones; fewer cannot check a regression

# Thresholds and rounds
MAX_THRESHOLDS = 50
MIN_SHRINKAGE = 0.03  # of the threshold, by a further generation
EXPECTED_HITS_PER_SLOT = 25  # so that one round fills every slot, unless the forecast is far out
EXPECTED_HITS_IN_PROBE = 5
CHOSEN_THRESHOLD_LEEWAY = 10  # the factor by which one that the run chose may fall short of min_acceptance
MIN_SHARE_FILLED = 0.25  # of a generation that serves as the result
FORECAST_FILL = 0.5  # the share of slots that a budget must fill by the forecast, which the better plan usually beats
LEAP_ACCEPTANCE = 0.005  # the guided sampler goes straight to any threshold that accepts this share
WORTHWHILE_LEAP = 2.5  # the factor by which a further generation must be more selective

# Scouts
SCOUTS_PER_PARTICLE = 4
USUAL_MIN_SCOUTS, USUAL_MAX_SCOUTS, USUAL_MAX_SCOUTS_WITH_ENDINGS = 200, 1000, 400
MANY_ENDINGS = 8
MAX_PARTICLES_PER_SCOUT = 10
BUDGET_PER_SCOUT = 20  # simulations
MIN_SCOUTS = 50  # even on a small budget, or after previews
FULL_SCOUTS_PER_PREVIEW = 0.2
SCOUTING_SHARE = 0.4  # of a budget
MAX_SCOUTING_GENERATIONS = 12  # of previews, and again of full simulations
AIMED_ACCEPTANCE = 0.1
AMPLE_ACCEPTANCE = 0.4  # at the target; with this much, there is little left to learn
MIN_SCOUTING_GAIN = 1.3  # in acceptance from one generation to the next
MAX_PREVIEW_SURPRISE = 2  # the factor in acceptance within which full simulations bear previews out

# The paper's proposal
MAX_KERNEL_PARENTS = 2000  # bounds the cost of a density, however many particles there are
MIN_SHARE_INSIDE = 0.005  # the prior
NARROWINGS = 2, 8  # of the prior's variance, which a parameter must show in turn to be moved

# Gaussian mixtures
MIXTURE_SIZES = 1, 2, 3, 4, 6, 8, 11, 15, 20, 28
MIXTURE_PATIENCE = 2  # sizes tried beyond the best
MAX_NESTED_SIZE = 3
MIXTURE_ITERATIONS, MIXTURE_PROGRESS = 60, 1e-3  # the latter in mean log density
IMAGINED_POINTS, AMPLE_POINTS = 0.25, 5  # per dimension

# The guided proposal
MIN_PARENTS, MAX_PARENTS = 150, 3000
CLEAR_DEPARTURE = 1.8  # from the prior, as Kolmogorov's statistic
WIDE_POWER = 0.2
WIDE_SHARE = 0.25
GUIDED_PRIOR_SHARE = 0.04

# The screen's networks and curve
SCREEN_EFFORT = 1500, 32, 60  # rows, units, iterations
THOROUGH_EFFORT, MIN_THOROUGH_PARAMETERS = (6000, 64, 300), 5
SCREEN_PENALTY = 1
NOISE_UNITS, NOISE_PENALTY, MAX_NOISE_ITERATIONS = 16, 10, 100
DAMPING = 4  # of the inputs that seem not to matter, so that the networks fit less noise through them
FAILURE_MISS, MAX_STRETCHED_MISS = 3.0, 4  # as the asinh of a distance in thresholds
MAX_RELATIVE_MISS = 10  # scatters
LOGISTIC_FREEDOM = 30  # the inverse of its penalty
MIN_HITS = 60  # the fewest acceptances from which to learn a chance of acceptance
ROWS_PER_HIT = 5  # at least, where a threshold is widened to get them
MAX_STEPS = 200  # of a parameter; finer ones are as good as smooth

# The screen's chances
CERTAIN_QUANTILE = 0.9  # of the wanted proposal; candidates beyond it always pass
MIN_MEAN_CHANCE = 0.02  # so that proposing never costs much beside simulating
UNSCREENED_SHARE = 0.08  # about this share of simulations ignores the screen
NEAR_ROWS, DOUBT_QUANTILE = 250, 0.01  # the taper starts at this quantile of their forecasts
TAPER = 1.5
MAX_COST_SPREAD = 0.8  # in log cost; heeding more would starve a costly tail of the posterior

# Previews and the gate
MAX_PAIRS = 1000  # of a preview and its full simulation
PREVIEW_PENALTIES = 0.1, 1e5, 13  # from, to, how many
PREVIEW_REACH = 3  # standard deviations of the pairs, beyond which the bias is not extrapolated
TYPICAL_QUANTILE = 0.3  # of the distances
PREVIEW_AGREEMENT = 0.25  # the share by which corrected previews' typical distance may differ from full simulations'
CLEAR_MISSING_NOISE = 3  # standard errors
MIN_GATE_PAIRS = 100  # or half as many with endings
MIN_GATE_CHANCE = 0.1
GATE_GENEROSITY = 1.25  # an uninformative preview then stops nothing

# Endings
OUTCOMES = 64  # combinations of endings, for each simulation that has them
OUTCOMES_PER_NEAR_ONE = 10  # the near ones give a simulation its distance
SQUARE_POWER = 1.6  # 2 if the endings shared no luck; a curve fitted to the squares themselves has too flat a tail
ENDINGS_LEEWAY = 3  # before the taper, since shares of endings tell rare from never further out
EVENNESS = 0.8  # more gives more even weights, for more simulations

# The pls projection
PLS_FOLDS = 5
MAX_PLS_COMPONENTS = 30
ENOUGH_OF_BEST = 0.95  # of the variance that the best number of components explains
MIN_PLS_EXPLAINED, CHANCE_EXPLAINED_ROWS = 0.01, 6  # of some parameter's variance: a share, and in rows' worth

# The auto projection
RELEVANCE_TREES, RELEVANCE_LEAF_ROWS, MAX_RELEVANCE_ROWS = 30, 8, 2500
MIN_PROJECTION_NETWORK_ROWS = 500
PROJECTION_UNITS = 100
PROJECTION_TRAINING = {"max_iter": 150, "learning_rate_init": 0.003, "alpha": 0.01, "batch_size": 100}
PROJECTION_HELD_OUT_SHARE = 0.2
PROJECTION_NEIGHBOURS = 10
CLEARLY_BETTER = 0.95  # the network's error over that of the scaled statistics

# Smoothed draws
SMOOTHING_MIXTURES = 10
MAX_SMOOTHED_PARTICLES = 4000
MIN_SMOOTHED_PARTICLES, MIN_PARTICLES_PER_PARAMETER = 200, 20  # half of them effective; fewer could not show a misfit
TRIAL_DRAWS = 10_000
FALSE_ALARMS = 0.1  # generous, since one costs only smoothness
SPREAD_TOLERANCE = 0.04  # the change of spread that is let pass
MARGIN_KNOTS = 0.01, 0.99, 15  # quantiles: from, to, how many
STEP_NEIGHBOURS = 5

# Regression adjustment
ADJUSTMENT_PENALTIES = -6, 2, 25  # on standardised offsets, as powers of ten: from, to, how many
LEAST_MOVED_SHARE = 0.2  # of the particles, which shows what the residuals are like at the data
HARMLESS_DIFFERENCE = 0.05  # between two distribution functions
KUIPER_LIMIT = 2.3  # which chance exceeds once in 1000
MAX_ADJUSTED_VARIANCE = 1.5  # over the particles' own, in any direction
