"""Adding a business rule to `ssev.yml`, with its comments and layout kept."""

from io import StringIO
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.util import load_yaml_guess_indent

from ssev_dbt.core.config import FILE_NAME
from ssev_dbt.core.files import read_text, write_all


def add_rule(root: Path, rule: str) -> Path:
    path = root / FILE_NAME
    before = read_text(path, newline="") if path.exists() else ""
    text = before.replace("\r\n", "\n")
    yaml = YAML()
    yaml.preserve_quotes = True
    content, indent, offset = load_yaml_guess_indent(text, yaml=yaml)
    yaml.width = 10**9
    yaml.indent(
        sequence=indent if offset is not None else 4, offset=2 if offset is None else offset
    )
    out = StringIO()
    if content is not None and "rules" in content:
        if not isinstance(rules := content["rules"], list):
            content["rules"] = rules = [rules] if rules else []
        if rule not in rules:
            rules.append(rule)
        yaml.dump(content, out)
    else:
        out.write(text.rstrip("\n") + "\n" if text.strip() else "")
        yaml.dump({"rules": [rule]}, out)
    write_all({path: out.getvalue().replace("\n", "\r\n" if "\r\n" in before else "\n")})
    return path
