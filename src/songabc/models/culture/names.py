"""Public names of the song models that are needed without loading the compiler."""

STATISTICS = (
    "singletons",
    "rare",
    "intermediate",
    "common",
    "richness",
    "dominance",
    "entropy",
    "power_exponent",
    "power_ks",
    "power_gap_at_two",
    "share_any",
    "share_multiple",
    "linkage",
)

# Raise this whenever a stored key would give other birds than it did in a release.
STREAM_VERSION = 1
