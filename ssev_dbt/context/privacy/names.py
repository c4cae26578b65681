"""Column names that plainly stand for personal data or secrets."""

import re
from functools import lru_cache

_PERSONAL = re.compile(
    r"""\b(?:
      \w*e\ ?mails? | mail\ addr\w*
    | (?:tele|cell|mobile|home|work|contact)?phones?(?:number|num|no)?
    | (?:mobile|cell|fax|tel)\ (?:number|num|no|nr) | msisdn | (?:mobile|fax|tel)$
    | (?:credit|debit|payment|bank)\ ?card$ | (?:credit)?(?:card|cc)\ ?(?:number|num|no|nr)s?
    | ^card$ | card\ ?holder | ^pan$ | cvv | cvc | iban
    | (?:bank\ account|routing)(?:\ number|\ no|$)
    | account\ number | pass\ ?(?:word|phrase|code)s?(?:hash)? | passwd | pwd | ^pin(?:\ code)?$
    | secrets? | (?:api|private|access|secret|signing|encryption)\ ?key | credentials?
    | (?:access|auth|refresh|api|session)?token | jwt | otp
    | ssn | social\ (?:security|insurance) | passport | (?:tax|taxpayer|national)\ id
    | national\ insurance | (?:drivers?|driving)\ licen[cs]e
    | birth\ ?(?:date|day) | date\ ?of\ ?birth | dob | born\ (?:on|at)
    | (?:e\ ?mail|street|home|ip)?addr(?:ess)?(?:line)? | street | ^ip$ | (?:client|user|remote)\ ip
    | (?:first|last|middle|maiden|given|family|full|sur|fore)\ ?name | [fl]name
    )\b""",
    re.VERBOSE,
)
# Words that make the column a fact about such data, as in `has_phone` or `email_opt_in`.
_ABOUT_BEFORE = re.compile(
    r"(?:is|has|have|can|was|allows?|accepts?|wants?|num|n|nb|count|total|avg|sum|pct|days)\b"
    r"|number of\b"
)
_ABOUT_AFTER = re.compile(
    r"\b(?:id|sk|count|cnt|total|type|kind|status|state|flag|opt|optin|optout|consent|verified"
    r"|valid|confirmed|enabled|subscribed|sent|opened|opens|clicks|clicked|bounced|rate|at|date"
    r"|time|domain|provider|brand|model|carrier|length|usage|used|limit|price|cost|amount|source"
    r"|channel|campaign|template|preference|frequency|country|city|region|symbol|expiry|calls)\b"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@lru_cache(maxsize=65_536)
def is_personal_name(name: str) -> bool:
    words = " ".join(_WORD.findall(name)).lower()
    if _ABOUT_BEFORE.match(words):
        return False
    return any(not _ABOUT_AFTER.search(words, hit.end()) for hit in _PERSONAL.finditer(words))
