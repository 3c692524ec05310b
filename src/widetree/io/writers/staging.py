"""Writing a run's files all together or not at all, and never over the user's own."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from widetree._runtime.errors import InputError
from widetree._runtime.progress import log
from widetree.io.writers.manifest import MANIFEST, Manifest
from widetree.io.writers.swap import Swap
from widetree.io.writers.unlisted_files import remove_abandoned_scratch

_LOCK = ".widetree.lock"
_REMEDY = "move it, or choose another folder (--out)"
_inputs: ContextVar[tuple[str | os.PathLike[str], ...]] = ContextVar("inputs", default=())


@contextmanager
def protecting(*inputs: str | os.PathLike[str] | None) -> Iterator[None]:
    """Keep the saves within the block off these files, even those that widetree wrote."""
    token = _inputs.set((*_inputs.get(), *filter(None, inputs)))
    try:
        yield
    finally:
        _inputs.reset(token)


def check_output(folder: str | os.PathLike[str], names: Collection[str]) -> None:
    """Raise before the work starts what `staged` would raise after it, for these file names."""
    target = Path(folder)
    existing = next(path for path in (target, *target.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise InputError(f"cannot write to {target}: {existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"cannot write to {target}: permission denied; choose another with --out")
    if existing is target:
        with _claimed(target):
            _check_replaceable(Manifest(target), names)


@contextmanager
def staged(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder whose files move into `folder` only if the block succeeds.

    They replace the whole of the last run of the same kind, including its optional files. Other
    runs that save to `folder` wait until the block ends, so it should only write.
    """
    target = Path(folder)
    if Swap.is_incoming(target):  # one writer has called another, and the outer one moves the files
        yield target
        return
    created = [path for path in (target, *target.parents) if not os.path.lexists(path)]
    try:
        with _claimed(target) as swap:
            swap.incoming.mkdir(parents=True)
            yield swap.incoming
            files, manifest = sorted(swap.incoming.iterdir()), Manifest(target)
            _check_replaceable(manifest, [file.name for file in files])
            stale = [name for name in manifest.outdated_by(files) if not _is_input(target / name)]
            (swap.incoming / MANIFEST).write_text(manifest.updated(files), "utf-8")
            swap.commit(stale)
    finally:
        with suppress(OSError):  # rmdir takes only the folders that stayed empty
            for path in created:
                path.rmdir()


def _check_replaceable(manifest: Manifest, names: Iterable[str]) -> None:
    for name in names:
        path = manifest.folder / name
        if _is_input(path):
            raise InputError(f"the output would replace {path}, which is an input; {_REMEDY}")
        if not os.path.lexists(path):
            continue
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder; {_REMEDY}")
        if not manifest.owns(name):
            raise InputError(
                f"the output would replace {path}, which widetree did not write or which has "
                f"been changed since; {_REMEDY}"
            )
        if not os.access(path, os.W_OK):
            raise InputError(f"the output would replace {path}, which is read-only; {_REMEDY}")


def _is_input(path: Path) -> bool:
    for source in _inputs.get():
        with suppress(OSError):
            if path.samefile(source):
                return True
    return False


@contextmanager
def _claimed(folder: Path) -> Iterator[Swap]:
    """Keep other runs out of the folder, and tidy it on the way in and on the way out."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            swap = Swap(folder)
            swap.tidy()  # after a run that was killed
            remove_abandoned_scratch(folder)
            try:
                yield swap
            finally:
                swap.tidy()
    except OSError as error:
        cause = error.strerror or error
        raise OSError(error.errno, f"cannot write to {folder}: {cause}") from error


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=2)
    except Timeout:
        log.info(f"Waiting for another run to finish saving to {folder}.")
        lock.acquire()
    try:
        yield
    finally:
        # A run that is waiting sees that the file is gone, and makes another. Windows refuses
        # to remove an open file, and there the release does it.
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()
