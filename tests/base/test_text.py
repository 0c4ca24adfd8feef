from faultbook.base.text import clip, count, legible, one_line, visible


def test_what_a_screen_would_hide_or_obey_is_spelt_out():
    assert visible("a\x1b[2J\u202e\u3164\n\té") == "a\\x1b[2J\\u202e\\u3164\n\té"


def test_prose_keeps_its_joiners_and_no_break_spaces():
    assert legible("a\u00a0b\u200dc\x07") == "a\u00a0b\u200dc\\x07"


def test_one_line_has_no_kind_of_line_break():
    assert len(one_line("a\r\nb\rc\x0bd\x85e\u2028f").splitlines()) == 1


def test_clipped_text_fits_and_shows_the_cut():
    assert (clip("abcd", 4), clip("abcde", 4)) == ("abcd", "abc…")


def test_counts_agree_with_their_nouns():
    assert (count(1, "case"), count(1200, "case")) == ("1 case", "1,200 cases")
