import pytest
from console_rig import serving


@pytest.mark.system
def test_with_the_server_down_the_api_says_so(postgres, tmp_path):
    with postgres.database() as address, serving(tmp_path, database=address) as console:
        postgres.stop()
        try:
            answer = console.admin.get("/writers")
        finally:
            postgres.start()
    assert (answer.status_code, "the store cannot be used" in answer.json()["detail"]) == (503, True)
