from ssev_dbt.core.cache import Cache


def test_a_shared_value_is_decoded_once_and_follows_the_file(tmp_path):
    ours, theirs = Cache(tmp_path), Cache(tmp_path)
    theirs.put("names", "1", ["a"])
    first = ours.get_shared("names", "1", list[str])
    assert first == ["a"] and ours.get_shared("names", "1", list[str]) is first
    theirs.put("names", "1", ["b"])
    assert ours.get_shared("names", "1", list[str]) == ["b"]
    assert ours.get_shared("names", "2", list[str]) is None
    theirs.drop("names")
    assert ours.get_shared("names", "1", list[str]) is None
