"""The collector's pages, as markup. `make check-browser` opens them in Chromium."""
import html.parser
import os
import re
from urllib.parse import quote

from support.collector import Collector
from support.samples import HOSTILE, group_hash, hostile, report_id, sample

PAGES = "/", f"/groups/{group_hash(1)}", f"/reports/{report_id(1)}"


class Page(html.parser.HTMLParser):
    def __init__(self, reply, status=200):
        super().__init__()
        assert (reply.status, reply.headers["Content-Type"]) == (status, "text/html; charset=utf-8")
        self.elements, self.text = [], ""
        self.feed(reply.text)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def links(self, **wanted):
        return [found["href"] for _, found in self.elements if "href" in found and wanted.items() <= found.items()]


def test_every_link_leads_somewhere_on_the_collector(collector):
    assert "No crashes yet" in Page(collector.get("/")).text
    collector.add(sample(1, host="web-1", repeats=1233))

    assert "1,234 crashes in 1 group" in Page(collector.get("/")).text
    for path in PAGES:
        page = Page(collector.get(path))
        assert "null-dereference in item_price" in page.text and "web-1" in page.text
        for link in page.links():
            assert re.match(r"\?|/(?!/)", link)
            assert collector.get(path + link if link.startswith("?") else link).status == 200


def test_paging_keeps_the_search_and_the_order(collector):
    collector.add(*(sample(number, number, "a&b" if number % 2 else "c", time=number) for number in range(1, 10)))
    seen, links = [], ["?q=a%26b&sort=last_seen&limit=2"]
    while links:
        page = Page(collector.get("/" + links[0]))
        seen += [int(link[-16:], 16) for link in page.links() if link.startswith("/groups/")]
        links = page.links(rel="next")

    assert seen == [9, 7, 5, 3, 1]


def test_a_search_for_an_id_opens_the_report(collector):
    collector.add(sample())

    assert collector.get(f"/?q={report_id(1)}").headers["Location"] == PAGES[2]
    assert "there is no report" in Page(collector.get(f"/reports/{report_id(2)}"), 404).text


def test_hostile_text_stays_text(collector):
    collector.add(hostile(), hostile(2, 2))
    assert collector.change(2, note=HOSTILE).status == 200
    assert collector.change(2, merged_into=group_hash(1), note=HOSTILE).status == 200
    collector.add(hostile(3, 3))

    for path in *PAGES, *(f"/?{name}={quote(HOSTILE)}%FF" for name in ("q", "host", "label", "new_in")):
        page = Page(collector.get(path))
        assert HOSTILE[:HOSTILE.index("\x1b")] in page.text
        assert not {"script", "img"} & {tag for tag, _ in page.elements}
        assert not [name for _, attributes in page.elements for name in attributes if name.startswith("on")]
        assert not re.search("[\x00-\x08\x0b-\x1f\u202e]", collector.get(path).text)


def test_members_of_the_wrong_type_break_no_page(collector):
    junk = [None, 1, "x", [[]], {"folded": "x", "line": [], "module": {}, "package": 1, "path": None}]
    for number, value in enumerate(junk):
        collector.add(sample(number, number, process={"executable": value}, modules=junk, warnings=value,
                             crash={"deadlock": junk, "summary": value},
                             threads=[{"frames": junk, "registers": {"pc": value}, "tid": value}] * 2)
                      | {"host": value})

        assert "Modules (5)" in Page(collector.get(f"/reports/{report_id(number)}")).text
        assert "Latest report" in Page(collector.get(f"/groups/{group_hash(number)}")).text


def test_rows_of_one_title_are_told_apart(collector):
    for group, (detail, caller) in enumerate([("n > 0", "pay"), ("n < 9", "pay"), ("n > 0", "refund"),
                                              ("n > 0", "refund")], 1):
        report = sample(group, group)
        report["crash"]["detail"] = detail
        report["signature"]["frames"] = ["item_price", caller]
        collector.add(report)
    text = Page(collector.get("/")).text

    assert "n > 0; called from pay" in text and "n < 9; called from pay" in text
    assert [group for group in range(1, 5) if group_hash(group) in text] == [3, 4]


def test_an_exception_s_long_type_is_shortened_in_its_row(collector):
    report = sample()
    report["signature"]["title"] = "uncaught-exception in item_price"
    report["crash"]["detail"] = "shop::Error<" + "std::pair<int, long>, " * 200 + "int>"
    collector.add(report)

    assert "shop::Error<...>; called from" in Page(collector.get("/")).text


def test_a_frame_with_no_line_shows_only_its_file(collector):
    report = sample()
    report["threads"][0]["frames"][0] |= {"file": "lineless.c", "line": 0}
    collector.add(report)
    text = Page(collector.get(PAGES[2])).text

    assert "lineless.c" in text and "lineless.c:" not in text


def test_a_page_past_the_end_leads_to_the_last(collector):
    collector.add(*(sample(number, group) for number, group in enumerate([1, 1, 1, 2, 3, 4], 1)))

    for path, holds in ("/", "4 groups"), (PAGES[1], "3 reports"):
        page = Page(collector.get(f"{path}?offset=50&limit=2"))
        assert f"past the end: the list has {holds}" in page.text
        assert page.links(rel="prev") == ["?limit=2&offset=2"]


def test_an_expired_report_s_page_links_to_its_group(collector):
    collector.add(sample())
    collector.sql("DELETE FROM reports")
    page = Page(collector.get(PAGES[2]), 410)

    assert "no longer kept" in page.text and PAGES[1] in page.links() and "Download" not in page.text


def test_the_front_page_leaves_out_settled_bugs_and_says_so_but_a_search_finds_them(collector):
    collector.add(sample(host="web-1"))
    collector.change(1, state="fixed")
    page = Page(collector.get("/"))

    assert "Show the 1 group in other states" in page.text and PAGES[1] not in page.links()
    assert PAGES[1] in Page(collector.get("/?q=item_price")).links()
    assert PAGES[1] + "?host=web-1" in Page(collector.get("/?host=web-1")).links()


def test_each_label_can_be_removed_by_itself(collector):
    collector.add(sample(labels={"a": "1", "b": "2"}))
    page = Page(collector.get("/?label=a%3D1&label=b%3D2&limit=5&offset=5"))

    assert page.links(**{"class": "chip"}) == ["?label=b%3D2&limit=5", "?label=a%3D1&limit=5"]


def test_a_collector_that_takes_no_changes_offers_no_forms(tmp_path):
    tokens = {"INQUEST_SUBMIT_TOKEN": "submit", "INQUEST_READ_TOKEN": "read"}
    reader = {"Authorization": "Bearer read"}
    with Collector(tmp_path / "data", env=os.environ | tokens) as collector:
        empty = Page(collector.get("/", reader | {"Host": "crashes.example:8749"})).text
        collector.post(sample(host="web-1"), {"Authorization": "Bearer submit"})

        assert "--upload http://crashes.example:8749 --token-file FILE" in empty and "submit token" in empty
        assert "--admin-token-file" in Page(collector.get(PAGES[1], reader)).text
        for path in *PAGES, "/?host=web-1":
            assert 'method="post"' not in collector.get(path, reader).text
