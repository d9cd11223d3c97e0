"""How long a trial takes to start, beyond the grey that the study sets. It needs a display."""

import tempfile
from pathlib import Path

from common import Cost, line
from PySide6.QtCore import Qt
from study import Lab, make_study, resident, watch

from plenoscope.viewer.process import tune_process
from plenoscope.viewer.window import app

if __name__ == "__main__":
    tune_process()
    app.start_qt()
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab(make_study(Path(folder), 3, scenes=1))
        lab.start()
        while lab.reach_trial():
            watch(lab)
            lab.key(Qt.Key.Key_4)
        session, memory = lab.session.file, resident() / 1000
        lab.close()
    pairs = zip(session.trials, session.trials[1:], session.votes[1:], strict=False)
    waits = [vote.waited for before, trial, vote in pairs if before.mode == trial.mode]
    line(
        "Starting a trial after a vote, 13x13x625x434, at worst",
        Cost(max(*waits, 1e-3), memory),
        "a refresh at 60 Hz",
        1 / 60,
    )
