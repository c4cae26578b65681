"""The settings of one command. A flag beats the environment, which beats `ssev.yml`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Effort = Literal["single", "standard", "thorough", "deep"]
Voting = Literal["wmv", "rwma", "naive"]
VoteOn = Literal["result", "sql"]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Count = Annotated[int, Meta(ge=1)]


class ModelAbilities(Struct, frozen=True):
    context_window: int | None = None  # in tokens; None if unknown
    tool_calls: bool = True
    short_prompt: bool = False  # it reads slowly, or answers worse from the full prompt


_EMBEDDED = "local"
_DEFAULT_ABILITIES = {_EMBEDDED: ModelAbilities(tool_calls=False, short_prompt=True)}


class ModelSpec(Struct, frozen=True):
    name: str  # the model, the Azure deployment, "local" or "local:HUB_NAME_OR_FOLDER"
    base_url: str | None = None
    api_key_env: str | None = None  # the variable that holds its key
    api_version: str | None = None  # set for Azure OpenAI
    max_tokens: Count | None = None  # of a reply
    reasoning_effort: str | None = None
    # These three override the model's default `ModelAbilities`.
    context_window: Count | None = None
    tool_calls: bool | None = None
    short_prompt: bool | None = None

    @property
    def embedded(self) -> bool:
        """Whether we run the model ourselves, on this machine."""
        return self.name.partition(":")[0] == _EMBEDDED and not self.base_url

    @property
    def abilities(self) -> ModelAbilities:
        default = _DEFAULT_ABILITIES.get(self.name.partition(":")[0], ModelAbilities())
        return ModelAbilities(
            self.context_window or default.context_window,
            default.tool_calls if self.tool_calls is None else self.tool_calls,
            default.short_prompt if self.short_prompt is None else self.short_prompt,
        )

    @property
    def small(self) -> bool:
        """Whether agreement among the model's replies is weak evidence."""
        return self.embedded or self.abilities.short_prompt


class Condition(Struct, frozen=True, omit_defaults=True):
    """A business rule or a term, or a part of one, as a test of a table's rows."""

    rule: str  # its words; for a term, "name: meaning"
    table: str
    where: str  # true of the rows that count
    when: tuple[str, ...] = ()  # if given, it applies only where one of these is asked for
    unless: tuple[str, ...] = ()  # it is set aside where one of these is


class Settings(Struct, frozen=True):
    models: tuple[ModelSpec, ...] = ()
    base_url: str | None = None  # for the models that have none of their own
    model_timeout: Seconds = 180
    effort: Effort = "standard"
    voting: Voting = "wmv"
    vote_on: VoteOn = "result"
    generators: Annotated[int, Meta(ge=1, le=20)] = 5
    query_timeout: Seconds = 60
    max_bytes: Count = 10 * 10**9  # scanned by one command, where the engine bills for that
    allow_functions: tuple[str, ...] = ()
    samples: bool = True
    sample_hours: Annotated[float, Meta(ge=0)] = 24  # how long cached columns and values last
    personal_columns: tuple[str, ...] = ()  # patterns such as "*.nickname"
    safe_columns: tuple[str, ...] = ()  # the same, for columns whose values may be shown
    # For the tables of a prompt. None follows the models' context windows.
    context_tokens: Annotated[int, Meta(ge=500)] | None = None
    deep_steps: Count = 20  # the agent's limit on model calls
    deep_tokens: Count = 200_000  # and on their tokens
    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    terms: dict[str, str] = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()  # written inside `rules` and `terms`


class DbtOptions(Struct, frozen=True):
    """dbt's own flags, as given. None leaves one to dbt's environment variable and default."""

    project_dir: str | None = None
    profiles_dir: str | None = None
    profile: str | None = None
    target: str | None = None
    vars: str | None = None
    defer: bool | None = None
    state: str | None = None


class Connection(Struct, frozen=True):
    """All that dbt needs to find a target's credentials. It holds none of them."""

    adapter: str  # dbt's name for it, such as "duckdb"
    project_dir: str
    profiles_dir: str
    profile: str
    target: str
    vars: str | None = None
    identity: str = ""  # changes when the target's settings do, and so calls for a new login
    stamp: str = ""  # changes with the settings, and whenever the data may have changed
