"""Loads the settings from `ssev.yml`, environment variables and flags."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec

from ssev_dbt.core.env_file import request_value, shell_value
from ssev_dbt.core.errors import UsageError, did_you_mean, nearest
from ssev_dbt.core.files import read_yaml
from ssev_dbt.core.settings import Condition, Effort, ModelSpec, Settings, VoteOn, Voting

FILE_NAME = "ssev.yml"
FORMAT = 1
DEFAULT_MODEL = "gpt-6.2-sol"

_ENVIRONMENT = {
    "SSEV_MODEL": "models",
    "OPENAI_BASE_URL": "base_url",
    "SSEV_EFFORT": "effort",
    "SSEV_VOTING": "voting",
    "SSEV_VOTE_ON": "vote_on",
    "SSEV_QUERY_TIMEOUT": "query_timeout",
    "SSEV_MAX_BYTES": "max_bytes",
    "SSEV_SAMPLES": "samples",
}
_CHOICES = {"effort": get_args(Effort), "voting": get_args(Voting), "vote_on": get_args(VoteOn)}
_LISTS = (
    "models",
    "allow_functions",
    "personal_columns",
    "safe_columns",
    "select",
    "exclude",
    "rules",
)
_BYTES = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)b", re.IGNORECASE)
_BYTE_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


def load_settings(root: Path, flags: Mapping[str, Any]) -> Settings:
    """`flags` holds settings by name; one that is None or empty was not given."""
    stored = _validate(_read_file(root), FILE_NAME)
    given = _from_flags(flags)
    merged = stored | _from_environment(request_value) | given
    # A flag adds to these lists. It can't reveal what ssev.yml hides from the language model.
    for name in ("exclude", "personal_columns"):
        merged[name] = stored.get(name, ()) + given.get(name, ())
    known = {spec.name: spec for spec in stored.get("models", ())}
    models = [
        known.get(spec.name, spec) if spec == ModelSpec(spec.name) else spec
        for spec in merged.get("models") or [ModelSpec(DEFAULT_MODEL)]
    ]
    if "base_url" in given:
        models = [msgspec.structs.replace(spec, base_url=None) for spec in models]
    return Settings(**merged | {"models": tuple(models)})


def users_own_settings(flags: Mapping[str, Any]) -> Settings:
    """The settings from flags and the user's shell alone, without ssev.yml and .env."""
    return Settings(**_from_environment(shell_value) | _from_flags(flags))


def _from_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    return _validate({k: v for k, v in flags.items() if v not in (None, (), [])}, "the options")


def _from_environment(read: Callable[[str], str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for variable, name in _ENVIRONMENT.items():
        if text := read(variable):
            value = re.split(r"\s*,\s*", text) if name == "models" else text
            found |= _validate({name: value}, variable)
    return found


def reject_unknown(names: Iterable[object], known: Iterable[str], where: str) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            near = [f"`{match}`" for match in nearest(str(name), known, 1)]
            hint = did_you_mean(near, f"Use one of: {', '.join(known)}.")
            raise UsageError(f"`{name}` in {where} is not known.", hint)


def _read_file(root: Path) -> dict[str, Any]:
    path = root / FILE_NAME
    if not path.exists():
        # Ignoring it would drop the team's privacy settings silently.
        if near := next(root.glob("[sS][sS][eE][vV].[yY]*[lL]"), None):
            raise UsageError(f"Settings are read from {FILE_NAME}, not {near.name}.", "Rename it.")
        return {}
    content = read_yaml(path, unique_keys=True) or {}
    if not isinstance(content, dict):
        raise UsageError(f"{path} must hold `name: value` lines.", "See docs/settings.md.")
    if (version := content.pop("version", FORMAT)) not in (FORMAT, str(FORMAT)):
        message = f"{path} has version {version}, and this release reads version {FORMAT}."
        raise UsageError(message, "Upgrade dbt-ssev, or correct `version`.")
    return content


def _validate(raw: Mapping[str, Any], where: str) -> dict[str, Any]:
    _reject_secrets(raw, where)
    reject_unknown(raw, (f for f in Settings.__struct_fields__ if f != "conditions"), where)
    values = {
        name: _expand_shorthand(name, value, where)
        for name, value in raw.items()
        if value is not None
    }
    values |= _take_conditions(values, where)
    try:
        settings = msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).partition(" - at `$.")
        is_mapping = "got `object`" in problem  # msgspec's words
        hint = "Put quotes round text that holds a colon." if is_mapping else "Fix it."
        if name.startswith("max_bytes"):
            hint = "Give a size, such as 10 GB."
        raise UsageError(f"`{name.rstrip('`')}` in {where} is wrong: {problem}.", hint) from error
    return {name: getattr(settings, name) for name in values}


def _expand_shorthand(name: str, value: Any, where: str) -> Any:
    """Expand the short forms that a person would write."""
    if name in _LISTS and not isinstance(value, list | tuple):
        value = [value]
    if name == "models":
        specs = [{"name": spec} if isinstance(spec, str) else spec for spec in value]
        for spec in specs:
            if isinstance(spec, dict):
                _reject_secrets(spec, where)
                reject_unknown(spec, ModelSpec.__struct_fields__, f"`models` of {where}")
        return msgspec.to_builtins(specs)  # YAML reads an Azure API version as a date
    if name in _CHOICES:
        value = str(value).lower()
        reject_unknown([value], _CHOICES[name], f"`{name}` of {where}")
    if name == "max_bytes" and (size := _BYTES.fullmatch(str(value).strip())):
        return int(float(size[1]) * _BYTE_UNITS[size[2].lower()])
    return value


def _take_conditions(values: Mapping[str, Any], where: str) -> dict[str, Any]:
    """`rules` and `terms` as their words alone, and the conditions that were written in them."""
    conditions: list[Condition] = []

    def words_of(entry: Any, term: str = "") -> Any:
        key = "means" if term else "rule"
        if not isinstance(entry, dict) or entry.keys().isdisjoint((key, "table", "where")):
            return entry
        place = f"the term `{term}` of {where}" if term else f"a rule of {where}"
        reject_unknown(entry, (key, "table", "where", "when", "unless"), place)
        for name in (key, "table", "where"):
            if not entry.get(name):
                hint = f"Give `{key}`, `table` and `where`, or only the words."
                raise UsageError(f"`{name}` is missing from {place}.", hint)
        tables, when, unless = (
            tuple(map(str, value if isinstance(value, list) else [value]))
            for value in (entry.get(name) or [] for name in ("table", "when", "unless"))
        )
        words, test = str(entry[key]), str(entry["where"])
        rule, when = (f"{term}: {words}", (term, *when)) if term else (words, when)
        conditions.extend(Condition(rule, table, test, when, unless) for table in tables)
        return words

    taken: dict[str, Any] = {}
    if "rules" in values:
        taken["rules"] = [words_of(entry) for entry in values["rules"]]
    if isinstance(terms := values.get("terms"), dict):
        taken["terms"] = {term: words_of(entry, str(term)) for term, entry in terms.items()}
    return taken | {"conditions": msgspec.to_builtins(conditions)} if conditions else taken


def _reject_secrets(raw: Mapping[str, Any], where: str) -> None:
    if "api_key" in raw:
        hint = "Put it in OPENAI_API_KEY, or name its variable in a model's `api_key_env`."
        raise UsageError(f"No key belongs in {where}.", hint)
