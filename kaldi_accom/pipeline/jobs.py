"""What a study hands to the pipeline."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Outputs = Mapping[str, Path]


@dataclass(frozen=True)
class Job:
    """One call, `function(outputs, **arguments)`, whose only effect is to write its outputs.

    The function is given temporary paths with the same keys and file names, which are renamed when it
    returns. The job is stale when an output is missing or edited, or its fingerprint changes. That covers the
    arguments, the file behind every `Path` among them, the files that it `reads`, and the code that the
    function and the arguments' classes import, but not where the experiment folder is. A job that writes such
    a path into its output also takes it as text. What a job logs or prints goes to its log.
    """

    name: str  # unique in its stage, and safe as a file name
    function: str  # "package.module:name", so that planning imports nothing heavy
    arguments: Mapping[str, Any]  # plain values and paths, in lists, dicts, dataclasses or pydantic models
    outputs: Outputs
    cost: float = 1.0  # relative to the step's other jobs, as a rule seconds of audio
    reads: Collection[str | Path] = ()  # more files that it opens, such as its tracks' audio; "" is none
    editable: bool = False  # an output that a person edited stays, and a later version goes beside it
    aside: bool = False  # no other job reads its outputs, so later steps and stages need not wait for it


Step = Callable[[], Iterable[Job]]


@dataclass(frozen=True)
class Stage:
    """Steps run in order. Each is planned once those before it are done, so it may read their outputs.

    Within a step, a job that is given an earlier job's output waits for it.
    """

    name: str
    steps: Sequence[Step]
