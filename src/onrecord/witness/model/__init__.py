"""The model stage, without the model: what it is asked, and what is believed of its answers.

`prompt` holds the instructions and the answer's shape, `material` and `change` what is shown, `places` the search for
an "every X", `verify` the check of each citation, and `review` the report. `audit/witness.py` makes the calls.
"""
