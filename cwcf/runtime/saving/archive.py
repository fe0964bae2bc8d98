"""The container of a saved model: a zip of one JSON document and plain arrays. No pickle."""

import io
import json
import math
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from cwcf.core.arrays import Array
from cwcf.errors import InputError
from cwcf.files.atomic import atomic
from cwcf.files.limits import check_limit

FORMAT = 4
DOCUMENT = "model.json"


def write(path: str | os.PathLike[str], about: dict[str, Any], arrays: dict[str, Array]) -> None:
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {Path(path, 'model.cwcf')}.")
    members = {DOCUMENT: json.dumps({"format": FORMAT} | about, indent=1).encode()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with atomic(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():  # undated, so that equal models give equal bytes
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Array]]:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit("bytes", unpacked, f"{path}, unpacked,", "No cwcf model is that large.")
        about = json.loads(archive.read(DOCUMENT))
        if about["format"] > FORMAT:
            raise InputError(
                f"{path} has format {about['format']}, from a later cwcf. Upgrade cwcf to load it."
            )
        names = [name for name in archive.namelist() if name != DOCUMENT]
        return about, {name.removesuffix(".npy"): _array(archive.read(name)) for name in names}


def _array(content: bytes) -> Array:
    """Loads one array, checking its declared shape against its bytes before allocating memory."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, kind = np.lib.format.read_array_header_1_0(stream)
    if kind.kind not in "biuf" or math.prod(shape) * kind.itemsize != len(content) - stream.tell():
        raise ValueError("an array is not what its header says")
    return np.load(io.BytesIO(content), allow_pickle=False)
