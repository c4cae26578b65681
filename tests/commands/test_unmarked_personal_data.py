"""Personal data that nobody marked stays out of prompts and files, from end to end."""

import re

from tests.support.shop import dbt

VISITS = """select n as visit_id,
    ['Ada Okafor', 'Kenji Tanaka'][n % 2 + 1] as buyer,
    ['pregnant', 'not pregnant'][n % 2 + 1] as pregnancy_status,
    ['Sikh', 'Catholic'][n % 2 + 1] as visit_type,
    ['booked', 'seen'][n % 2 + 1] as status
from range(60) t(n)"""
PRIVATE = ("Okafor", "Tanaka", "pregnant", "Sikh")


def test_prompts_and_written_yaml_hold_none(ssev):
    ssev.write("models/visits.sql", VISITS)
    dbt(ssev.root, "run", "-s", "visits")
    before = ssev.files()
    ssev.llm.reply("select * from visits where visit_id > 2")
    ssev.json("scaffold", "Build a mart of visits with their buyer")
    written = "".join(ssev.read(path) for path in ssev.files().keys() - before.keys())
    assert "booked" in written and "'booked'" in ssev.prompts[0]
    assert [value for value in PRIVATE if value in written + "".join(ssev.prompts)] == []

    before = ssev.files()
    ssev.llm.reply("select count(*) from visits where buyer = 'Ada Okafor' and status = 'booked'")
    ssev.ask("booked visits of ada okafor")
    assert "'Ada Okafor'" in ssev.prompts[-1] and "Tanaka" not in ssev.prompts[-1]
    [entry] = [ssev.read(p) for p in ssev.files().keys() - before.keys() if p.endswith(".yml")]
    assert "value: booked" in entry and "Ada Okafor" not in entry

    text = "select nope from visits where buyer = 'Kenji Tanaka'\n"
    quoted = re.compile(r".*```sql\n(.*?)```", re.DOTALL)
    ssev.llm.reply(lambda request: quoted.match(request.prompt)[1].replace("nope", "status"))
    assert ssev.json("fix", ssev.write("q.sql", text))["text"] == text.replace("nope", "status")
    assert "Tanaka" not in "".join(ssev.prompts)


def test_a_mistyped_pattern_stops_the_command_before_any_prompt(ssev):
    ssev.write("ssev.yml", 'personal_columns: ["customers.citty"]')
    refused = ssev("generate", "customers by city", code=2)
    assert "`customers.citty`" in refused.stderr and "`customers.city`" in refused.stderr
    assert not ssev.prompts
