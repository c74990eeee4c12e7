import pytest

from onrecord.config import WitnessSettings
from onrecord.reviews.calibrate import calibrate
from onrecord.witness import rules


def test_the_rules_catch_what_needs_no_model():
    result = calibrate(WitnessSettings())
    assert all(pair.caught != pair.needs_model for pair in result.pairs)
    assert result.sound and result.false_alarms == 0 and result.caught < result.planted


def test_a_blind_witness_is_found_out(monkeypatch):
    monkeypatch.setattr(rules, "read_requirements", lambda *_: [])
    assert not calibrate(WitnessSettings()).sound


@pytest.mark.system
def test_a_model_that_cannot_be_reached_is_said(inside):
    result = calibrate(WitnessSettings(runner="openai"))
    assert not result.sound and all("no key" in pair.model_error for pair in result.pairs)
