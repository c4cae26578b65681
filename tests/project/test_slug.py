from ssev_dbt.project.destination import slug


def test_a_name_that_is_cut_short_ends_in_a_main_word():
    question = "Written premium by line of business; then: and by year?"
    assert slug(question) == "written_premium_by_line_business"
