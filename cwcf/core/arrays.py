"""The one array type of the annotations; comments give shapes and kinds."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
