import pytest
from hypothesis import given
from hypothesis import strategies as st

from witcap.text.dates import dates_in, read_field, without_templates


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Kalo in 1914", "1914"),
        ("Kalo, 1914–18", "1914–1918"),
        ("the 2001–2 season", "2001–2002"),
        ("between 1914 and 1918", "1914–1918"),
        ("from 1914 until 1918", "1914–1918"),
        ("ca. 1857–1890", "c. 1857–1890"),
        ("the 1910's", "1910s"),
        ("the 1800s", "1800–1899"),
        ("a 19th-century map", "1800–1900"),
        ("1943-08 to 1944-12", "1943–1944"),
        ("2013-06", "June 2013"),
        ("IMG 20130625", "25 June 2013"),
        ("on the 25th of Sept. 2013", "25 September 2013"),
        ("July 4th, 1999", "4 July 1999"),
        ("en août 2018", "August 2018"),
        ("am 3. März 1931", "3 March 1931"),
        ("el 17 de abril de 1931", "17 April 1931"),
        ("17 апреля 1931 года", "17 April 1931"),
        ("1931年4月17日の港", "17 April 1931"),
        ("die 1930er Jahre", "1930s"),
        ("they march 1931 miles, then rest in 1932", "1932"),
        ("a set 1931", "1931"),
        ("before 1900", "before 1900"),
    ],
)
def test_a_date_is_found_in_running_text(text, read):
    assert [str(date) for date in dates_in(text)] == [read]


def test_two_years_in_a_list_are_no_span():
    assert [str(date) for date in dates_in("in 1914 and 1918")] == ["1914", "1918"]


@pytest.mark.parametrize(
    "text",
    ["1914 m high", "No. 1914", "$1914", "1,914", "1914.5", "1920x1080", "1920 × 1080", "21914"],
)
def test_other_numbers_are_no_dates(text):
    assert dates_in(text) == ()


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("1920-05-01/1935-06-30", "1920–1935"),
        ("1499-1500", "1499–1500"),
        ("1930~", "c. 1930"),
        ("[1930?]", "c. 1930"),
        ("1930-04%", "c. April 1930"),
        ("193X", "1930s"),
        ("193u", "1930s"),
        ("[193-?]", "1930s"),
        ("19XX", "1900–1999"),
        ("../1930", "before 1930"),
        ("1930/", "after 1930"),
        ("[1930,1932]", "1930–1932"),
        ("1850-04-??", "April 1850"),
        ("1861-00-00", "1861"),
        ("1931-01-01", "1931"),
        ("0850", "850"),
        ("2001-09", "September 2001"),
        ("2015-02-04T15:19:00+01:00", "4 February 2015"),
        ("2015:02:04 15:19", "4 February 2015"),
        ("17/04/1931", "17 April 1931"),
        ("04/17/1931", "17 April 1931"),
        ("4.5.1931", "4 May 1931"),
        ("1931 April 17", "17 April 1931"),
        ("17-Apr-1931", "17 April 1931"),
        ("04/1931", "April 1931"),
        ("4 mrt. 1481", "4 March 1481"),
        ("Taken on 4 May 2011, 12:30", "4 May 2011"),
        ("1930 or earlier", "before 1930"),
        ("vor 1930", "before 1930"),
        ("um 1930", "c. 1930"),
        ("early 1930s", "1930s"),
        ("{{other date|decade|1930}}", "1930s"),
        ("{{Other date|~|1930}}", "c. 1930"),
        ("{{other date|<|1930}}", "before 1930"),
        ("{{other date|between|1920|1935}}", "1920–1935"),
        ("{{other date|or|1920|1921}}", "1920–1921"),
        ("{{other date|century|19}}", "1800–1900"),
        ("{{circa|1900}}", "c. 1900"),
        ("{{date|1931|4|17}}", "17 April 1931"),
        ("{{Taken on|{{ISOdate|2011-05-04}}|location=Norway}}", "4 May 2011"),
        ("{{According to Exif data|2011-05-04}}", "4 May 2011"),
    ],
)
def test_a_records_date_is_read_as_archives_and_commons_write_it(written, read):
    field = read_field(written)
    assert (str(field.date), field.note) == (read, "")


@pytest.mark.parametrize(
    ("written", "cause", "read"),
    [
        ("04/05/1931", "two ways", "1931"),
        ("1911-12", "two ways", "1911–1912"),
        ("17/04/31", "isn't understood", "None"),
        ("1931-02-30", "isn't understood", "None"),
        ("not before 1930", "isn't understood", "None"),
        ("ennen 1930", "isn't understood", "None"),
        ("{{complex date|adj=early|date=1930}}", "isn't understood", "None"),
        ("1970-01-01", "clock", "None"),
        ("1980:01:02 00:03:11", "clock", "None"),
        ("2004-01-01", "clock", "None"),
        ("{{Original upload date|2005-07-04}}", "a copy", "None"),
        ("scanned 2019", "a copy", "None"),
    ],
)
def test_a_doubtful_date_gets_a_note(written, cause, read):
    field = read_field(written)
    assert cause in field.note and written in field.note and str(field.date) == read


@pytest.mark.parametrize("written", ["", "n.d.", "Unknown date", "{{unknown|date}}", "?"])
def test_no_date_needs_no_note(written):
    assert (read_field(written).date, read_field(written).note) == (None, "")


@pytest.mark.parametrize(
    ("said", "known", "relation"),
    [
        ("1910s", "1914", "within"),
        ("1910–1920", "1914", "overlaps"),
        ("before 1920", "1914", "within"),
        ("the twentieth century", "1914–18", "within"),
        ("c. 1914", "1914", "within"),
        ("1914", "c. 1914", "overlaps"),
        ("1914", "1910s", "overlaps"),
        ("ca. 1857–1890", "ca. 1880-1890", "overlaps"),
        ("c. 1910", "1914", "overlaps"),
        ("c. 1900", "1914", "differs"),
        ("1925", "1930 or earlier", "overlaps"),
        ("1935", "1930 or earlier", "differs"),
        ("May 1931", "04/05/1931", "overlaps"),
        ("November 1931", "04/05/1931", "differs"),
        ("5 May 1914", "1914-05-06", "overlaps"),
        ("5 May 1914", "1914-05-16", "differs"),
    ],
)
def test_comparing(said, known, relation):
    assert dates_in(said)[0].against(dates_in(known)[0]) == relation


PARTS = "1931 193X 0000 02 30 4 - / . .. ~ ? % [ ] {{ }} | date circa May 年 月 c. to s th century"


@given(st.lists(st.sampled_from([*PARTS.split(), " "]), max_size=9).map("".join))
def test_any_text_gives_dates_in_order_or_a_note(text):
    field, found = read_field(text), dates_in(without_templates(text))
    edges = [edge for date in found for edge in (date.start, date.end)]
    assert edges == sorted(edges)
    for date in filter(None, (*found, field.date)):
        assert date.first <= date.last and date.against(date) != "differs"
    assert field.date or field.note or not any(map(str.isdigit, text))
