"""Finding a user's own Python object from its name on the command line."""

import sys
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path

from heldout.core.errors import InputError
from heldout.core.wording import listed, quoted


def load_object(spec: str) -> object:
    """Import what `module:object` or `path/to/file.py:object` names, which runs that module.

    The working folder is searched first, as `python -m` would.
    """
    source, _, name = spec.rpartition(":")
    if not source or not name:
        raise InputError(f"{quoted(spec)} should look like `my_module:my_object`.")
    folder, module_name = _place(source)
    searched = str(folder.resolve())
    sys.path.insert(0, searched)
    invalidate_caches()
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:  # a user's module can raise anything
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and f"{module_name}.".startswith(f"{missing}."):
            raise InputError(
                f"There is no module {quoted(source)} in the working folder or among the "
                "installed packages. Check its name, or give its path: `folder/file.py:object`."
            ) from None
        raise InputError(
            f"Importing {quoted(source)} raised {type(error).__name__}: {error}. Mend that module."
        ) from error
    finally:
        sys.path.remove(searched)
    own = folder / f"{module_name}.py"
    if own.is_file() and own.resolve() != Path(getattr(module, "__file__", None) or "").resolve():
        raise InputError(
            f"Another module named {quoted(module_name)} is already loaded. Rename {quoted(own)}."
        )
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        public = listed(key for key in vars(module) if not key.startswith("_"))
        raise InputError(
            f"{quoted(source)} has no {quoted(name)}. It has {public or 'nothing public'}."
        ) from None


def home_of(spec: str) -> Path | None:
    """The file or folder that `load_object` would import, found without running anything."""
    folder, module_name = _place(spec.rpartition(":")[0])
    top, *inner = module_name.split(".")
    located = PathFinder.find_spec(top, [str(folder.resolve()), *sys.path])
    home = located and next(iter(located.submodule_search_locations or ()), located.origin)
    return Path(home, *inner).resolve() if home else None


def _place(source: str) -> tuple[Path, str]:
    path = Path(source)
    return (path.parent, path.stem) if path.suffix == ".py" else (Path(), source)
