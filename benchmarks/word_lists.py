"""Rebuilds the lists of names, places and everyday words by which values are judged.

    pip install faker && python -m benchmarks.word_lists

They come from Faker's locales (MIT). Importing those takes a second, so the lists are stored.
"""

import gzip
import importlib
import pkgutil
import re
from pathlib import Path

from ssev_dbt.context import privacy
from ssev_dbt.context.words import fold

# For each list: Faker's provider, and the attributes of it that hold the words.
SOURCES = {
    "given_names": ("person", r"first_(romanized_)?names?(_\w+)?"),
    "family_names": ("person", r"(\w+_)?last_(romanized_)?names?(_\w+)?"),
    "places": ("address", r"countries|cities|city_names|states|provinces|prefectures|regions"),
    "everyday_words": ("lorem", r"word_list|parts_of_speech"),
}


def texts(found):
    if isinstance(found, str):
        yield found
    elif isinstance(found, dict):
        for key, value in found.items():
            yield from texts(value if isinstance(value, list | tuple) else key)
    elif isinstance(found, list | tuple | set):
        for each in found:
            yield from texts(each)


def words_of(provider, attributes):
    package = importlib.import_module(f"faker.providers.{provider}")
    for locale in pkgutil.iter_modules(package.__path__):
        if locale.name != "la":  # lorem ipsum is no language
            module = importlib.import_module(f"{package.__name__}.{locale.name}")
            for name, found in vars(module.Provider).items():
                if re.fullmatch(attributes, name):
                    yield from map(fold, texts(found))


def main():
    for name, source in SOURCES.items():
        words = sorted(set(words_of(*source)) - {""})
        path = Path(privacy.__file__).with_name("word_lists") / f"{name}.txt.gz"
        path.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
        print(f"{name}: {len(words):,}")


if __name__ == "__main__":
    main()
