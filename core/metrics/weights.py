"""Trained weights: from the Hugging Face Hub, or from a folder where there is no network."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, PlenoscopeError

FOLDER = "PLENOSCOPE_WEIGHTS"  # the variable that names the folder
CHECKPOINT = "PLENOSCOPE_CROSSSCORE"  # and the one that names a file of CrossScore's


def choices() -> dict[str, str]:
    """What the user has said of where weights are, for another process."""
    said = {name: os.environ.get(name) for name in (FOLDER, CHECKPOINT)}
    return {name: str(Path(path).absolute()) for name, path in said.items() if path}


@dataclass(frozen=True)
class Weights:
    repository: str
    file: str

    def __str__(self) -> str:
        return f"{self.repository}/{self.file}"

    def find(self) -> Path | None:
        """Where the file is on this machine. It never uses the network."""
        if folder := os.environ.get(FOLDER):
            path = Path(folder) / str(self)
            return path if path.is_file() else None
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, self.file)
        return Path(found) if isinstance(found, str) else None

    def path(self) -> Path:
        """Downloads it if need be, unless the user has named a folder."""
        if found := self.find():
            return found
        if folder := os.environ.get(FOLDER):
            remedy = f"Run `plenoscope weights --out {folder}` on a machine with a network"
            raise PlenoscopeError(f"{folder} lacks {self}. {remedy}, or {self._by_hand(folder)}.")
        return self.download()

    def download(self, folder: Path | None = None) -> Path:
        """Into the folder, or into the Hub's own cache."""
        from huggingface_hub import hf_hub_download

        local = folder and folder / self.repository
        try:
            return Path(hf_hub_download(self.repository, self.file, local_dir=local))
        except Exception as error:  # the Hub's and its HTTP client's errors share no other base
            cause = " ".join(str(error.__cause__ or error).split("\n")[0].split())[:80].rstrip(".")
            remedy = f"{self._by_hand('DIR')}, and give --weights DIR or set {FOLDER}"
            raise PlenoscopeError(
                f"{self} cannot be fetched ({cause}). Please {remedy}."
            ) from error

    def _by_hand(self, folder: str) -> str:
        address = f"https://huggingface.co/{self.repository}/resolve/main/{self.file}"
        return f"download {address} to {folder}/{self}"


class _Checkpoint(Weights):
    """The user may name a file of its kind in its place. With no repository, they must."""

    def __str__(self) -> str:
        return super().__str__() if self.repository else "--crossscore F.safetensors"

    def find(self) -> Path | None:
        named = Path(os.environ.get(CHECKPOINT, ""))
        if named.suffix.lower() != Path(self.file).suffix:
            return super().find() if self.repository else None
        if not named.is_file():
            raise InputError(named, "no such file of weights. Check the path.")
        return named

    def path(self) -> Path:
        if self.repository or self.find():
            return super().path()
        raise PlenoscopeError(f"Train them with `plenoscope train-crossscore`, and give {self}.")


DINOV2 = Weights("facebook/dinov2-small", "model.safetensors")
CROSSSCORE = _Checkpoint("ActiveVisionLab/CrossScore", "CrossScore-v1.0.0.ckpt")
OWN_CROSSSCORE = _Checkpoint("", "own.safetensors")
VGG16 = Weights("timm/vgg16.tv_in1k", "model.safetensors")  # both are torchvision's
VGG19 = Weights("timm/vgg19.tv_in1k", "model.safetensors")
BRISQUE = Weights("chaofengc/IQA-PyTorch-Weights", "brisque_svm_weights.pth")
NIQE = Weights("chaofengc/IQA-PyTorch-Weights", "niqe_modelparameters.mat")
