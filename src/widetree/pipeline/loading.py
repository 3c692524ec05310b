"""Opening a saved result, of any format version."""

import os
from pathlib import Path

from widetree._runtime.errors import InputError
from widetree.pipeline.outputs import RESULT_FILE
from widetree.pipeline.result import Result
from widetree.pipeline.storage.archive import Archive
from widetree.pipeline.storage.migration import from_version_1
from widetree.pipeline.storage.schema import FORMAT_VERSION, attributes_in


def load(path: str | os.PathLike[str]) -> Result:
    """Read a result that `Result.save` or the command wrote, in this or any earlier release.

    Nothing is computed again: the clusters, findings and text are those that were saved.
    `Result.lacks` names whatever the file does not hold.

    Parameters
    ----------
    path : str or path
        The folder of outputs, or the `result.npz` in it.

    Returns
    -------
    Result
        The result as it was saved.

    Raises
    ------
    InputError
        If the file is damaged, is not a result, or has a newer format than this release reads.
    OSError
        If the file cannot be opened.

    Examples
    --------
    >>> import tempfile
    >>> import widetree as wt
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     files = wt.cluster([[0.0], [1.0], [8.0], [9.5]], 2, "average").save(folder)
    ...     wt.load(folder).summary
    'Cut the tree into 2 clusters of 2, 2 samples.'
    """
    file = Path(path, RESULT_FILE) if Path(path).is_dir() else Path(path)
    with file.open("rb") as stream:
        try:
            archive = Archive(stream)
            version = archive.description["format_version"]
            if version == 1:
                return Result(**attributes_in(from_version_1(archive.description, archive.array)))
            if version <= FORMAT_VERSION:
                return Result(**attributes_in(archive.document()))
        except MemoryError:
            raise
        except Exception as error:  # zipfile and NumPy meet damage with a dozen kinds of error
            raise InputError(
                f"{file} is damaged, or is not a result saved by widetree; copy it again, or "
                "cluster the data again"
            ) from error
    raise InputError(
        f"{file} has format version {version}, and this widetree reads up to {FORMAT_VERSION}; "
        "upgrade widetree"
    )
