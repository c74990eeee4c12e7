from onrecord.control.table import TABLE, Action, Fact, action_for


def test_no_row_is_hidden_by_an_earlier_one():
    assert [action_for(row.facts) for row in TABLE] == [row.action for row in TABLE]


def test_a_stop_or_a_fault_outranks_a_claim():
    ready = Fact.UNCLAIMED | Fact.OPEN_TO_THIS_NODE | Fact.READY
    assert action_for(ready) is Action.CLAIM
    assert action_for(ready | Fact.STOP_ASKED) is Action.CANCEL
    assert action_for(ready | Fact.FAULTY) is Action.REFUSE


def test_a_record_for_any_node_is_left_to_others_by_one_that_cannot_enforce_it():
    assert action_for(Fact.UNCLAIMED | Fact.OPEN_TO_THIS_NODE | Fact.UNENFORCEABLE) is None


def test_a_silent_run_is_left_alone():
    assert action_for(Fact.RUNNING_HERE) is None
