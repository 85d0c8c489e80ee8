import logging
import signal
from importlib.util import find_spec

import pytest
from hypothesis import settings
from tqdm import tqdm

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# ONNX Runtime comes to a new Python some months late.
if not find_spec("onnxruntime"):
    collect_ignore = ["encoder", "encoded/test_commands.py", "alignment/test_encoder.py"]
    collect_ignore += ["test_saved_models.py"]

# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# A progress bar would leave a thread running, and an interrupted command then ends the process.
tqdm.monitor_interval = 0


@pytest.fixture(autouse=True)
def library_logging():
    """A command that ran in this process has left the logger as the command line sets it up."""
    log = logging.getLogger("unsupnlp")
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Samplers are compiled afresh, and never into the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
