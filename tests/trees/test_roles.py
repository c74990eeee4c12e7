import pytest

from onrecord.trees import roles

TESTS = "tests/helpers.py conftest.py src/FooTest.java a.cy.ts a.test.mts pkg/a_test.go tests/expected.txt"
OTHERS = (
    "src/latest.py contest.py tests/README.md specs/login.md api.spec.yaml numpy/testing/utils.py"
)


@pytest.mark.parametrize("path", [*TESTS.split(), *OTHERS.split()])
def test_what_counts_as_a_test(path):
    assert roles.is_test(path) == (path in TESTS.split())
