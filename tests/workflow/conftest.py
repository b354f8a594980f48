import pytest
from faults import SlowStudy


@pytest.fixture
def slow_study(tmp_path):
    made = []

    def make(**changes):
        made.append(SlowStudy(tmp_path, **changes))
        return made[-1]

    yield make
    for study in made:
        study.stop_everything()
