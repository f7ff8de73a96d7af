"""The studies that ship with claimlock, and those in a project's own `studies/` folder."""

import pkgutil
import sys
from importlib import import_module
from importlib.util import find_spec

from claimlock import layout
from claimlock.errors import InputError, suggest
from claimlock.study import Study


def study_names() -> list[str]:
    folders = [*__path__, str(layout.OWN_STUDIES.resolve())]
    return sorted(module.name for module in pkgutil.iter_modules(folders) if module.ispkg)


def find_study(name: str) -> Study:
    """The `STUDY` of the package of that name. Raises `LookupError` if there is none."""
    own = (layout.OWN_STUDIES / name / "__init__.py").resolve()
    if not own.is_file():
        if name not in study_names():
            raise LookupError(f"there is no study called '{name}'. {suggest(name, study_names())}")
        study: Study = import_module(f"{__name__}.{name}").STUDY
        return study

    if str(own.parents[1]) not in sys.path:
        sys.path.append(str(own.parents[1]))
    spec = find_spec(name)
    if spec is None or spec.origin != str(own):
        raise InputError(f"{own.parent} has the name of an installed package. Rename it.")
    found = getattr(import_module(name), "STUDY", None)
    if not isinstance(found, Study):
        raise InputError(f"{own} must define STUDY = Study(...).")
    return found
