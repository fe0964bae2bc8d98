"""Sentence embeddings of the features' plain-word names (titles), for the study `transfer`."""

from importlib.util import find_spec

from cwcf.core.arrays import Array
from cwcf.data.download import OutOfReach, is_offline
from cwcf.data.source import TITLES_MODEL


def check_installed() -> None:
    """Raises `OutOfReach` if the optional package sentence-transformers is not installed.

    It runs the language model that turns the features' names into vectors.
    """
    if not find_spec("sentence_transformers"):
        raise OutOfReach(
            "The study transfer needs an optional library to embed the features' titles. In the"
            " checkout, run: pip install '.[titles]'"
        )


def embedded(titles: list[str], model: str = TITLES_MODEL) -> Array:
    """Returns a sentence embedding of unit length for each of `titles`, as (titles, D).

    `model` names a pretrained sentence-transformers model, which is downloaded at its first use.
    """
    check_installed()
    from sentence_transformers import SentenceTransformer

    try:
        encoder = SentenceTransformer(model, device="cpu", local_files_only=is_offline())
    except OSError:
        raise OutOfReach(
            f"The study transfer needs the model {model}, which is not in Hugging Face's cache and"
            " could not be downloaded. Run again with a network, and without CWCF_OFFLINE."
        ) from None
    return encoder.encode(titles, normalize_embeddings=True, show_progress_bar=False)
