"""The collector's pages, as markup. `make check-browser` opens them in Chromium."""
import html.parser
import re
from urllib.parse import quote

import pytest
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


@pytest.fixture(name="collector")
def running_collector(tmp_path):
    with Collector(tmp_path / "data") as collector:
        yield collector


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
    collector.add(hostile())

    for path in *PAGES, f"/?q={quote(HOSTILE)}%FF":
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
