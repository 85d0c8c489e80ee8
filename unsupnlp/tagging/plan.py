"""From a tagger's options to the names and lengths of its stages."""

from unsupnlp.errors import OptionError, option
from unsupnlp.tagging.options import (
    AUTO,
    DEFAULT_SAMPLER,
    DEFAULT_START,
    MAX_TRIGRAM_TAGS,
    TOKEN_STAGES,
    WORD_STAGES,
    Options,
)
from unsupnlp.training import Plan, plan_of

EXCHANGE_SWEEPS = 6

_ITERATIONS = {
    "classes": EXCHANGE_SWEEPS,
    "lexicon": 60,
    "merge": 1,
    "type": 20,
    "em": 10,
    "vb": 40,
    "beam": 200,
}
WORD_SCHEDULE = ",".join(f"{name}:{_ITERATIONS[name]}" for name in ("classes", "lexicon", "merge"))
"""The default ladder without its token stage."""
_SWEEPS = 100
_COLD_ITERATIONS = {"type": 100, "em": 200, "vb": 200}
_COLD_SWEEPS = 1000


def plan(options: Options) -> Plan:
    """The stages that these options ask for."""
    stages = plan_of(options, _usual(options), (*WORD_STAGES, *TOKEN_STAGES, "beam"))
    _check_order([name for name, *_ in stages], options)
    if any(name == "type" for name, *_ in stages):
        for size in options.sizes:
            if size > MAX_TRIGRAM_TAGS:
                limit = f"the type sampler's limit is: from 1 to {MAX_TRIGRAM_TAGS}"
                raise OptionError(f"{option('tags')} is {size}, and {limit}")
    if stages[-1][0] == "type" and (options.alpha, options.beta) != (None, None):
        raise OptionError(
            "the type sampler infers its own priors; "
            f"leave out {option('alpha')} and {option('beta')}"
        )
    return stages


def _check_order(names: list[str], options: Options) -> None:
    if names != sorted(names, key=lambda name: name not in WORD_STAGES):
        raise OptionError(
            f"{option('schedule')}: {', '.join(WORD_STAGES)} must come before the other stages"
        )
    if "beam" in names[:-1] or (names[-1] == "beam") != (options.tags == AUTO):
        raise OptionError(
            f"{option('schedule')}: beam is the last stage of {option('tags', AUTO)}, "
            "and of nothing else"
        )


def _usual(options: Options) -> list[tuple[str, int]]:
    last = "beam" if options.tags == AUTO else options.sampler or DEFAULT_SAMPLER
    if options.init == "random":
        below, iterations = [], _COLD_ITERATIONS.get(last, _COLD_SWEEPS)
    else:
        below = list(WORD_STAGES[: WORD_STAGES.index(options.init or DEFAULT_START) + 1])
        iterations = _ITERATIONS.get(last, _SWEEPS)
    return [*((name, _ITERATIONS[name]) for name in below if name != last), (last, iterations)]
