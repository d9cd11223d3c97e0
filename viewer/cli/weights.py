"""`plenoscope weights`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def weights(
    metrics: Annotated[list[str] | None, Argument(metavar="[METRIC]...")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder to carry to a machine with no network.")
    ] = None,
) -> None:
    """Fetch the trained weights of these metrics, or of all, ahead of their use."""
    from ...core.errors import PlenoscopeError
    from ...core.metrics import METRICS, find_metrics
    from ...core.metrics.needs import EXTRA, installed_version

    chosen = find_metrics(",".join(metrics).split(",")) if metrics else METRICS.values()
    files = dict.fromkeys(
        weights for metric in chosen for weights in metric.needs.weights if weights.repository
    )
    if not files:
        print("These metrics need no weights but those that are installed with them.")
    elif not installed_version("huggingface-hub"):
        raise PlenoscopeError(f"Fetching weights needs huggingface-hub. {EXTRA}")
    failures = []
    for file in files:
        try:
            print(file.download(out))
        except PlenoscopeError as error:
            failures.append(str(error))
    if failures:
        raise PlenoscopeError("\n  ".join(failures))
