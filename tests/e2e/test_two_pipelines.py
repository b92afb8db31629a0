"""Two pipelines that would keep their positions in one place."""

import re

import pytest
from steps import refusal, run_to_end

from rig import Daemon

pytestmark = pytest.mark.flavors("mariadb")
CLAIM = r"--init_position=\S+\d"


@pytest.fixture
def copy(server, targets):
    server.sql("USE test; CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b LIKE a")
    return targets.clean("sqlite")


def copying(copy, *tables):
    rules = "".join(f", include: test.{table}" for table in tables)
    return ["--producer=sql", f"--sql_url={copy.url}", f"--filter=exclude: *.*{rules}"]


def test_the_second_pipeline_needs_a_client_id_of_its_own(program, server, daemon, copy, tmp_path):
    run_to_end(daemon, *copying(copy, "a"))
    server.query("INSERT INTO a VALUES (1)")
    with Daemon(program, server, tmp_path / "second") as second:
        assert "a client_id of its own" in refusal(second, *copying(copy, "b"))
        run_to_end(second, *copying(copy, "b"), "--client_id=second")
        server.sql("INSERT INTO test.a VALUES (2); INSERT INTO test.b VALUES (2)")
        run_to_end(second, *copying(copy, "b"), "--client_id=second")
    run_to_end(daemon, *copying(copy, "a"))
    assert (copy.texts("a", "id"), copy.texts("b", "id")) == (["1", "2"], ["2"])


def test_a_pipeline_that_has_lost_its_state_goes_on(program, server, daemon, copy, tmp_path):
    run_to_end(daemon, *copying(copy, "a"))
    server.query("INSERT INTO a VALUES (1)")
    with Daemon(program, server, tmp_path / "same") as same:
        run_to_end(same, *copying(copy, "a"))
    server.sql("INSERT INTO test.a VALUES (2); INSERT INTO test.b VALUES (2)")
    with Daemon(program, server, tmp_path / "wider") as wider:
        claim = re.search(CLAIM, refusal(wider, *copying(copy, "a", "b")))[0]
        run_to_end(wider, *copying(copy, "a", "b"), claim)
    assert (copy.texts("a", "id"), copy.texts("b", "id")) == (["1", "2"], ["2"])


def test_the_remedy_for_a_shared_position_loses_nothing(program, server, daemon, copy, tmp_path):
    run_to_end(daemon, *copying(copy, "a"))
    with Daemon(program, server, tmp_path / "second") as second:
        run_to_end(second, *copying(copy, "b"), re.search(CLAIM, refusal(second, *copying(copy, "b")))[0])
        server.sql("INSERT INTO test.a VALUES (1); INSERT INTO test.b VALUES (1)")
        run_to_end(second, *copying(copy, "b"))
        server.sql("INSERT INTO test.a VALUES (2); INSERT INTO test.b VALUES (2)")
        of_second, of_first = re.findall(CLAIM, refusal(daemon, *copying(copy, "a")))
        run_to_end(second, *copying(copy, "b"), "--client_id=second", "--state_dir=own", of_second)
    run_to_end(daemon, *copying(copy, "a"), of_first)
    assert copy.texts("a", "id") == copy.texts("b", "id") == ["1", "2"]
