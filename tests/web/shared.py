"""One project, ledger and server for all the tests of a module, since a browser's tests are costly enough."""

import os
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from onrecord import scripted
from onrecord.tools.caller import connect
from tests.support import Person, Project
from tests.web.helpers import served
from tests.web.ledgers import Writer


@contextmanager
def world(folder):
    project = Project.sample(folder / "project")
    person = Person(folder / "home", project.root)
    with scripted.serve([], key=Person.KEY) as model, pytest.MonkeyPatch.context() as patch:
        person.use_model(model.url)
        for name in [name for name in os.environ if not name.startswith("PYTEST_")]:
            patch.delenv(name)
        for name, value in person.env.items():
            patch.setenv(name, value)
        owner = connect(project.root)
        with served(owner) as site:
            yield SimpleNamespace(
                project=project,
                person=person,
                model=model,
                owner=owner,
                writer=Writer(owner),
                site=site,
            )
        model.shutdown()
