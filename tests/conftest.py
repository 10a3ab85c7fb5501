import os
import shutil
import tempfile
from contextlib import ExitStack, closing

import pytest

from harness import Errand, Model, Postgres, Site, done

# Each browser writes a profile, which on a disk costs an eighth of the suite's time.
MEMORY = "/dev/shm"
if os.path.isdir(MEMORY) and shutil.disk_usage(MEMORY).free > 8 << 30 and not os.statvfs(MEMORY).f_flag & os.ST_NOEXEC:
    tempfile.tempdir = MEMORY


@pytest.fixture(scope="session")
def _model():
    with closing(Model()) as model:
        yield model


@pytest.fixture
def model(_model):
    yield _model
    _model.play(done())


@pytest.fixture(scope="session")
def _errand(_model):
    with Errand(_model) as errand:
        yield errand
        assert "ERROR" not in errand.log.read_text() and "panicked" not in errand.log.read_text()


@pytest.fixture
def errand(_errand):
    """One service for all the tests that need no settings of their own."""
    yield _errand
    for session in _errand.get("/v1/sessions?status=active")["items"]:
        _errand.ok("DELETE", f"/v1/sessions/{session['id']}")


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def launch(stack, model):
    """Starts a service with settings of its own."""
    return lambda **settings: stack.enter_context(Errand(model, **settings))


@pytest.fixture
def postgres(stack):
    return stack.enter_context(Postgres())


@pytest.fixture
def site(stack):
    return stack.enter_context(closing(Site()))


@pytest.fixture
def other_site(stack):
    return stack.enter_context(closing(Site(host="127.0.0.2")))


@pytest.fixture
def private_site(stack):
    return stack.enter_context(closing(Site({"*": "private"}, host="127.0.0.3")))


@pytest.fixture
def show(errand, site):
    """Opens a session on a page."""
    return lambda html, **options: errand.session(site.page(html), **options)
