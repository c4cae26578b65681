"""How much of a prompt the tables and their values may take."""

from dataclasses import dataclass

from ssev_dbt.core.settings import ModelAbilities, Settings

CHARS_PER_TOKEN = 4
MIN_VALUE_CHARS = 3000
_FULL_TOKENS = 12_000  # for tables, joins and values together
_SHORT_TABLE_TOKENS = 4000
_MIN_TABLE_TOKENS = 500


@dataclass(frozen=True)
class PromptBudget:
    """In characters."""

    tables: int
    values: int
    shares_room: bool = True  # values may take what the tables leave

    def for_values(self, used_by_tables: int) -> int:
        return self.values + (max(0, self.tables - used_by_tables) if self.shares_room else 0)


def prompt_budget(settings: Settings) -> PromptBudget:
    """All generators get the same tables, so the model with the least room decides."""
    models = [model.abilities for model in settings.models] or [ModelAbilities()]
    is_short = any(model.short_prompt for model in models)
    # The other half of a window is for rules, examples, repairs and the reply.
    total = min([_FULL_TOKENS, *(m.context_window // 2 for m in models if m.context_window)])
    tables = max(_MIN_TABLE_TOKENS, total * 2 // 3)
    values = total // 3 * CHARS_PER_TOKEN
    if is_short:
        tables, values = min(tables, _SHORT_TABLE_TOKENS), min(values, MIN_VALUE_CHARS)
    if settings.context_tokens:
        tables = settings.context_tokens
        values = MIN_VALUE_CHARS if is_short else max(MIN_VALUE_CHARS, tables * 3 // 4)
    return PromptBudget(tables * CHARS_PER_TOKEN, values, not is_short)
