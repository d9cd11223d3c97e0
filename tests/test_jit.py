import os
import subprocess
import sys

HELPERS = """
from plenoscope.core.jit import inline
STEP = {step}
OFFSET = {offset}

@inline
def raised(x):
    return x {sign} STEP
"""
KERNEL = """
from plenoscope.core.jit import kernel
from helpers import OFFSET, raised

@kernel
def outer(x):
    return _inner(x)

@kernel
def _inner(x):
    return raised(x) + OFFSET

print(outer(10), len(outer.stats.cache_hits))
"""


def test_a_cached_kernel_follows_edits_to_helpers_and_constants_in_other_files(tmp_path):
    (tmp_path / "main.py").write_text(KERNEL)

    def run(sign, step, offset):
        (tmp_path / "helpers.py").write_text(HELPERS.format(sign=sign, step=step, offset=offset))
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "main.py"]
        return subprocess.check_output(command, env=variables, text=True).strip()

    assert run("+", 2, 0) == "12 0"
    assert run("+", 2, 0) == "12 1"
    assert run("*", 2, 0) == "20 0"
    assert run("*", 3, 100) == "130 0"
