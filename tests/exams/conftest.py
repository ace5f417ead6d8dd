import pytest
from rig import NAMES
from sitting_rig import open_sitting


@pytest.fixture
def exam(desk, command, tmp_path):
    open_sitting(command, tmp_path, [*NAMES, "=Nobody"])
    desk.follow()
    return desk
