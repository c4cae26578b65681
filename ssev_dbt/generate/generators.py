"""A generator is a model plus a framing. A vote works only if its generators err differently."""

from collections import Counter
from dataclasses import dataclass

from ssev_dbt.core.settings import ModelSpec, Settings

FRAMINGS = {
    "direct": "Write the query for this question.",
    "stepwise": "Work out the tables, joins and filters step by step, then write the query.",
    "simple": "Write the simplest query for this question. Use one table if that is enough.",
    "grain": "Write a query whose rows and columns are exactly those that the question asks for.",
    "careful": "Write the query with every column qualified by the table that really has it.",
}
# Asked to think first, a small model may never get to the query. Told of joins, it adds some.
_SMALL_FRAMINGS = {
    "direct": "",
    "stepwise": "Keep it short, and use only the columns above.",
    "simple": "Make it the simplest one. Select only what the question asks for.",
    "grain": "Add no filter and no join that the question does not need.",
    "careful": "Put its table's name before each column.",
}
FIRST_ROUND = 3


@dataclass(frozen=True)
class Generator:
    name: str
    model: ModelSpec
    framing: str
    # The first round shares one table order, and so one cached prefix. Later generators vary it.
    rotation: int = 0


def generators_for(settings: Settings) -> list[Generator]:
    """Spread the framings over the models, in the order given."""
    count = 1 if settings.effort == "single" else max(settings.generators, len(settings.models))
    seen: Counter[str] = Counter()
    generators = []
    for index in range(count):
        model = settings.models[index % len(settings.models)]
        label, framing = list(FRAMINGS.items())[index % len(FRAMINGS)]
        name = f"{model.name}/{label}"
        seen[name] += 1
        name += f"-{seen[name]}" if seen[name] > 1 else ""
        if model.small:  # another order costs it both accuracy and its cached prefix
            generators.append(Generator(name, model, _SMALL_FRAMINGS[label]))
        else:
            generators.append(Generator(name, model, framing, max(0, index + 1 - FIRST_ROUND)))
    return generators
