import shlex

import numpy as np
import pytest
from scipy import stats
from support import KS_LIMIT, ks_score

import songabc
from songabc.errors import SongabcError

SIMULATOR = """
test -f "$1/parameters.csv" && test "$1" = "$SONGABC_SCRATCH" && test "$3" = "$SONGABC_SEED" || exit 3
echo "a line of chatter"
awk -v mu="$2" -v seed="$3" 'BEGIN { if (mu > 4) print "NA"; else print mu + seed / 2^31 - 0.5 }'
"""


def command_study(toy, tmp_path, script):
    path = tmp_path / "a $simulator; with spaces.sh"
    path.write_text(script)
    return toy(model=None, command=f"sh {shlex.quote(str(path))} {{scratch}} {{mu}} {{seed}}"), path


def test_a_program_is_fitted_and_its_code_identifies_the_study(toy, tmp_path):
    config, script = command_study(toy, tmp_path, SIMULATOR)
    results = songabc.fit(config)
    exact = stats.triang(0.5, loc=0, scale=2)  # uniform noise, blurred by a uniform threshold
    assert ks_score(results.values[:, 0], results.weights, exact.cdf) < KS_LIMIT
    assert np.ptp(results.posterior.particles.records["statistics"].ravel() - results.values[:, 0]) > 0.8
    assert results.posterior.generations[0].not_finite > 0
    script.write_text(SIMULATOR + "# edited")
    with pytest.raises(SongabcError, match="model code: the contents differ"):
        songabc.fit(config)


@pytest.mark.parametrize(
    ("script", "message"),
    [("echo broken >&2; exit 7", r"(?s)'mu':.*status 7.*broken"), ("echo hello", "not numbers"), ("", "returned 0")],
)
def test_a_failing_program_stops_the_run(toy, tmp_path, script, message):
    with pytest.raises(SongabcError, match=message):
        songabc.fit(command_study(toy, tmp_path, script)[0])


def test_a_missing_program_is_named_before_any_job(toy):
    with pytest.raises(SongabcError, match="no-such-program, was not found"):
        songabc.fit(toy(model=None, command=["no-such-program"]))
