import pytest
from click.testing import CliRunner

from onrecord.cli.run import say
from onrecord.tools.caller import connect
from tests.web.helpers import turn
from tests.web.ledgers import Writer


@pytest.mark.system
def test_a_runs_id_alone_is_not_said_to_the_latest_run(inside):
    caller = connect()
    (run,) = Writer(caller).runs([turn()])
    done = CliRunner().invoke(say, ["--detach", run[:10]])
    assert (done.exit_code, "the text is missing" in done.output) == (2, True)
    assert len(caller.state.runs_of(run)) == 1
    assert CliRunner().invoke(say, ["--detach", "decade"]).exit_code == 0
    assert len(caller.state.runs_of(run)) == 2
