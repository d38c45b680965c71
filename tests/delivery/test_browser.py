"""`make check-browser`: the collector's pages in headless Chromium, used as a person would."""
import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from support.collector import Collector, eventually
from support.program import BUILD, inquest
from support.samples import ANALYZE_FIXTURE, HOSTILE, group_hash, hostile, report_id, sample, unnamed

SCREENSHOTS = BUILD / "screenshots"
PHONE, DESKTOP = 390, 1200
LONG = "a_name_with_no_place_to_break_it_" * 4
PAGES = {"groups": "/", "filtered": f"/?host={LONG}&since=7d", "group": f"/groups/{group_hash(1)}",
         "report": f"/reports/{report_id(1)}", "long": f"/groups/{group_hash(3)}"}
FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --hide-scrollbars").split()


@pytest.fixture(name="browser", scope="module")
def running_browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in *FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}":
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        yield browser


@pytest.fixture(name="collector", scope="module")
def filled_collector(tmp_path_factory):
    chance, now = random.Random(1), int(time.time())
    doubtful = sample(1, host="web-1")
    doubtful["threads"][0]["frames"] += [
        {"pc": "0x7f00", "module": "/lib/libc.so.6", "offset": "0x100", "function": "start_thread", "trust": "cfi"},
        {"pc": "0x4000", "module": "/opt/fixtures/threads", "offset": "0x10", "function": "maybe", "trust": "scan"}]
    doubtful["threads"][0]["frames"][0]["variables"] = [
        {"name": "item", "type": "const struct item *", "argument": True, "value": "0x55d0c2a0", "members": [
            {"name": "title", "type": "char *", "value": "0x402004", "text": HOSTILE + "w" * 200}]},
        {"name": "total", "type": "long", "missing": "optimized-out"}]
    with Collector(tmp_path_factory.mktemp("data")) as collector:
        collector.add(*(sample(number, host=f"web-{number % 9}", time=now - chance.randrange(86400, 20 * 86400))
                        for number in range(10, 50)))
        collector.add(doubtful | {"time": now - 7200}, hostile(2, group=2), with_long_texts(sample(3, 3, LONG)))
        collector.add(sample(4, 4, time=now - 86400))
        collector.change(4, merged_into=group_hash(3), note=LONG)
        yield collector


def with_long_texts(report):
    report["signature"]["title"] = report["crash"]["summary"] = report["process"]["executable"] = LONG
    report["modules"][0]["path"] = LONG
    report["threads"][0]["frames"][0] |= {"function": LONG, "file": LONG, "module": LONG}
    return report | {"labels": {"release": LONG[:100]}, "time": int(time.time()) - 60}


@pytest.fixture(name="fleet")
def collector_to_change(tmp_path):
    """Bugs 1 and 2 are as old as version 1.0, and bug 3 came with 2.0."""
    now = int(time.time())
    with Collector(tmp_path / "data") as collector:
        for number, (bug, host, version, days) in enumerate(
                [(1, "web-1", "1.0", 9), (1, "web-1", "1.0", 8), (1, "web-2", "2.0", 0), (2, "web-2", "1.0", 6),
                 (2, "web-2", "1.0", 5), (3, "ci-1", "2.0", 2)], 1):
            report = sample(number, bug, host, time=now - days * 86400 - 60,
                            labels={"release": version, "environment": host[:-2]})
            report["signature"]["title"] = f"bug {bug}"
            report["process"]["executable"] = "/bin/cart" if bug == 2 else "/bin/shop"
            collector.add(report)
        yield collector


@pytest.fixture(name="job", scope="module")
def job_with_a_baseline(tmp_path_factory):
    """A folder with the page and the reports of a run in which one bug is new, one known and one gone."""
    folder = tmp_path_factory.mktemp("job")
    subprocess.run(["g++", "-g", Path(__file__).with_name("long_names.cc"), "-o", folder / LONG], check=True)
    script = f"ulimit -c 0; for bug; do ./{LONG} $bug; done; true"
    inquest("run", "--write-baseline", "known.json", "--", "sh", "-c", script, "-", 0, 1, status=None, cwd=folder)
    inquest("run", "--baseline", "known.json", "--html", "page.html", "--out", "reports", "--",
            "sh", "-c", script, "-", 0, 0, 2, status=3, cwd=folder)
    return folder


def resize(browser, width, height=1100):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})


def show(browser, url, width=DESKTOP, scheme="light"):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                            {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
    resize(browser, width)
    browser.get_log("browser")
    browser.get(url)


def check_fit(browser, name, widths=(PHONE, DESKTOP), around="main"):
    """Leaves a screenshot at each width."""
    SCREENSHOTS.mkdir(exist_ok=True)
    for width in widths:
        resize(browser, width)
        browser.execute_script("document.querySelector(arguments[0]).scrollIntoView()", around)
        browser.save_screenshot(str(SCREENSHOTS / f"{name}-{width}.png"))
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def unfold_all(browser):
    browser.execute_script("document.querySelectorAll('details').forEach(fold => fold.open = true)")


def texts(browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_SELECTOR, selector)]


def follow(browser, selector, by=By.CSS_SELECTOR):
    """Clicks, and waits for the next page, which may have the same address."""
    browser.execute_script("window.isOld = true")
    browser.find_element(by, selector).click()
    # A script fails if its page goes away meanwhile.
    WebDriverWait(browser, 60, 0.05, [WebDriverException]).until(
        lambda _: browser.execute_script("return !window.isOld && document.readyState == 'complete'"))


def caption(text, tags="self::a or self::button"):
    return f"//*[{tags}][starts-with(normalize-space(), '{text}')]"


def press(browser, text):
    follow(browser, caption(text), By.XPATH)


def unfold(browser, text):
    browser.find_element(By.XPATH, caption(text, "self::summary")).click()


def fill(browser, name, text):
    field = browser.find_element(By.CSS_SELECTOR, f"[name={name}]:not([type=hidden])")
    browser.execute_script("arguments[0].value = ''; arguments[0].focus()", field)
    # As pasting does, which takes far less time than a key at a time.
    browser.execute_cdp_cmd("Input.insertText", {"text": text})


def bugs(browser):
    return [int(title.split()[1]) for title in texts(browser, ".groups .title")]


def tallest(browser, selector):
    return browser.execute_script(
        "return Math.max(...[...document.querySelectorAll(arguments[0])].map(box => box.offsetHeight))", selector)


def style(browser, selector, name):
    return browser.find_element(By.CSS_SELECTOR, selector).value_of_css_property(name)


def test_from_the_list_to_a_report_s_registers(browser, collector):
    show(browser, collector.url)
    assert texts(browser, ".groups .count") == ["41", "2", "1"]
    follow(browser, "Last seen", By.LINK_TEXT)
    assert texts(browser, ".groups .count") == ["1", "2", "41"]

    browser.find_element(By.NAME, "q").send_keys("cart_total web-3")
    follow(browser, "button")
    assert texts(browser, ".groups .count") == ["41"]
    follow(browser, ".groups a")
    assert "9 hosts" in texts(browser, "h2")
    follow(browser, ".reports a")
    assert report_id(1) in texts(browser, "h1")[0]

    assert texts(browser, ".registers") == [""]
    assert texts(browser, ".values b") == ["item", "", "total"]
    for summary in browser.find_elements(By.CSS_SELECTOR, "details:not([open]) > summary"):
        summary.click()
    assert texts(browser, ".values b") == ["item", "title", "total"] and texts(browser, "script, img") == []
    assert "badv" in texts(browser, ".registers")[0] and "[vdso]" in texts(browser, ".list")[0]


def test_guesses_are_marked_and_library_frames_dimmed(browser, collector):
    show(browser, collector.url + PAGES["report"])

    assert texts(browser, ".doubtful .function") == ["maybe guessed by scanning the stack"]
    assert "start_thread" in texts(browser, ".runtime .function")
    assert style(browser, ".runtime .function", "color") != style(browser, ".own .function", "color")


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("scheme, width", [("light", PHONE), ("dark", DESKTOP)])
def test_a_page_fits_follows_the_scheme_and_loads_nothing_from_elsewhere(browser, collector, page, scheme, width):
    show(browser, collector.url + PAGES[page], width, scheme)
    unfold_all(browser)
    check_fit(browser, f"{page}-{scheme}", [width])
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    red = int(style(browser, "body", "background-color").split("(")[1].split(",")[0])

    assert loaded and all(url.startswith(collector.url) for url in loaded)
    assert (red < 128) == (scheme == "dark")
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("path", [f"/?q={quote(HOSTILE)}", f"/groups/{group_hash(2)}", f"/reports/{report_id(2)}"],
                         ids=["search", "group", "report"])
def test_hostile_text_stays_text(browser, collector, path):
    show(browser, collector.url + path)

    assert HOSTILE[:HOSTILE.index("\x1b")] in texts(browser, "main")[0]
    assert texts(browser, "script, img") == [] and browser.title != "owned"
    assert browser.get_log("browser") == []


def test_the_policy_would_stop_a_script_that_got_in(browser, collector):
    show(browser, collector.url)
    browser.execute_script("""const script = document.createElement('script');
                              script.textContent = 'document.title = "owned"';
                              document.body.append(script);""")

    assert browser.title != "owned"
    assert "Content Security Policy" in str(browser.get_log("browser"))


def test_a_bug_is_fixed_regresses_is_ignored_and_is_reopened(browser, fleet):
    show(browser, fleet.url)
    press(browser, "bug 2")
    press(browser, "Mark as fixed")
    assert texts(browser, "h1 .badge") == ["fixed"]
    check_fit(browser, "fixed")
    press(browser, "All groups")
    assert bugs(browser) == [1, 3]
    assert texts(browser, ".states a") == ["Open 2", "Regressed 0", "Fixed 1", "Ignored 0", "All 3"]

    fleet.add(sample(7, 2, labels={"release": "2.0"}))
    press(browser, "Regressed")
    assert (bugs(browser), texts(browser, ".groups .badge")) == ([2], ["regressed"])
    press(browser, "bug 2")
    check_fit(browser, "regressed")
    press(browser, "crashed again in version 2.0")
    assert report_id(7) in texts(browser, "h1")[0]

    press(browser, "bug 2")
    press(browser, "Ignore")
    press(browser, "All groups")
    press(browser, "Ignored")
    press(browser, "bug 2")
    press(browser, "Reopen")
    assert texts(browser, ".state") == ["Open."] and fleet.group(2)["state"] == "open"


def test_a_note_is_added_edited_and_removed(browser, fleet):
    note = "SHOP-12: größer & <b>worse</b>\n</textarea> 1+1"
    show(browser, f"{fleet.url}/groups/{group_hash(1)}", PHONE)
    unfold(browser, "Add a note")
    fill(browser, "note", note)
    press(browser, "Save the note")
    assert texts(browser, "blockquote") == [note] and fleet.group(1)["note"] == note

    unfold(browser, "Edit the note")
    assert browser.find_element(By.NAME, "note").get_attribute("value") == note
    check_fit(browser, "note")
    fill(browser, "note", "")
    press(browser, "Save the note")
    assert texts(browser, "blockquote") == []


def test_groups_are_merged_and_parted_again(browser, fleet):
    show(browser, f"{fleet.url}/groups/{group_hash(3)}")
    unfold(browser, "Merge into")
    offered = [option.get_attribute("value") for option in browser.find_elements(By.CSS_SELECTOR, "#others option")]
    assert offered == [group_hash(1), group_hash(2)]
    fill(browser, "merged_into", f"{fleet.url}/groups/{group_hash(1)}?label=path%3D/bin ")
    press(browser, "Merge")

    assert texts(browser, "h1")[0].startswith("bug 1") and bugs(browser) == [3]
    assert fleet.counts() == [(1, 4), (2, 2)]
    check_fit(browser, "merged")
    press(browser, "Part again")
    assert texts(browser, "h1")[0].startswith("bug 3") and fleet.counts() == [(1, 3), (2, 2), (3, 1)]


def confirm_deletion(browser, button, name):
    browser.find_element(By.XPATH, caption(button)).click()
    assert browser.switch_to.active_element.get_attribute("type") == "checkbox"
    check_fit(browser, name, around=".deletion")
    browser.switch_to.active_element.click()
    press(browser, button)


def test_a_report_and_a_host_are_deleted_once_that_is_confirmed(browser, fleet):
    show(browser, f"{fleet.url}/reports/{report_id(6)}")
    unfold(browser, "Delete this report")
    confirm_deletion(browser, "Delete the report", "delete-report")
    assert (texts(browser, ".done"), bugs(browser)) == (["1 report was deleted."], [1, 2])

    browser.get(f"{fleet.url}/reports/{report_id(3)}")
    press(browser, "web-2")
    unfold(browser, "Delete the host web-2")
    confirm_deletion(browser, "Delete all its reports", "delete-host")
    assert texts(browser, ".done") == ["3 reports were deleted."] and fleet.counts() == [(1, 2)]


def test_each_filter_narrows_the_list(browser, fleet):
    show(browser, fleet.url, PHONE)
    for name, text, found in [("program", "cart", [2]), ("host", "web-1", [1]), ("version", "1.0", [1, 2]),
                              ("new_in", "2.0", [3]), ("label", "environment=ci", [3]), ("since", "3d", [1, 3]),
                              ("until", "7d", [1])]:
        unfold(browser, "Filter")
        browser.execute_script("document.querySelectorAll('.filters input').forEach(field => field.value = '')")
        fill(browser, name, text)
        press(browser, "Apply")
        assert sorted(bugs(browser)) == found and text in texts(browser, ".chip")[0]


def test_filters_last_through_ordering_searching_and_opening_a_group(browser, fleet):
    show(browser, f"{fleet.url}/?version=2.0")
    press(browser, "First seen")
    fill(browser, "q", "bug")
    press(browser, "Search")
    assert bugs(browser) == [3, 1] and texts(browser, ".groups td.number") == ["1", "1\nof 3"]

    press(browser, "bug 1")
    assert texts(browser, ".reports a") == [report_id(3)]
    press(browser, "Other groups that match")
    press(browser, "What is new in this version")
    assert bugs(browser) == [3]
    check_fit(browser, "new-in-version")
    follow(browser, ".chip")
    assert bugs(browser) == [1, 2, 3]


def test_a_reader_signs_in_to_change_a_bug(browser, tmp_path):
    tokens = {f"INQUEST_{right.upper()}_TOKEN": right for right in ("submit", "read", "admin")}
    with Collector(tmp_path / "data", env=os.environ | tokens) as collector:
        # No one can type into a headless browser's dialog. An address with a password answers it instead.
        show(browser, collector.url.replace("://", "://anyone:read@"))
        browser.get(collector.url)
        assert texts(browser, ".command")[0] == f"inquest analyze CORE --upload {collector.url} --token-file FILE"
        check_fit(browser, "empty")
        collector.post(sample(), {"Authorization": "Bearer submit"})
        page = f"{collector.url}/groups/{group_hash(1)}"
        browser.get(page)
        assert "admin token" in texts(browser, ".actions")[0]
        check_fit(browser, "sign-in")

        browser.execute_script("document.querySelector('.actions form').action = arguments[0]",
                               page.replace("://", "://anyone:admin@"))
        press(browser, "Mark as fixed")
        browser.get(page)
        assert texts(browser, "h1 .badge") == ["fixed"] and "admin token" not in texts(browser, ".actions")[0]
        press(browser, "Reopen")
        assert texts(browser, ".state") == ["Open."]


def test_a_slim_core_is_offered_with_its_command(browser, tmp_path):
    inquest("slim", *ANALYZE_FIXTURE, "-o", tmp_path / "slim")
    core = (tmp_path / "slim").read_bytes()
    with Collector(tmp_path / "data") as collector:
        collector.add(sample())
        assert collector.request("PUT", f"/api/v1/cores/{report_id(1)}", core).status == 201
        show(browser, collector.url + PAGES["report"])
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
        browser.find_element(By.LINK_TEXT, "Download").click()
        saved = tmp_path / f"{report_id(1)}.core"
        eventually(lambda: saved.exists() and saved.stat().st_size)

        assert saved.name in texts(browser, ".command")[0] and saved.read_bytes().startswith(b"\x7fELF")
        check_fit(browser, "core", around=".command")


def test_the_page_of_missing_files_leads_to_a_waiting_report(browser, fleet):
    report = unnamed(sample(7), 7)
    for module in report["modules"]:
        module["status"] = "stripped"
    fleet.add(report)
    eventually(lambda: fleet.get("/api/v1/builds").json["builds"])
    show(browser, fleet.url)
    press(browser, "Missing files")

    assert texts(browser, ".builds b") == ["threads"] and fleet.url in texts(browser, ".command")[0]
    check_fit(browser, "builds")
    follow(browser, ".builds a")
    assert report_id(7) in texts(browser, "h1")[0]


def test_a_long_name_is_short_until_it_is_asked_for(browser, job, tmp_path):
    with Collector(tmp_path / "data") as collector:
        collector.add(*(json.loads(path.read_text()) for path in job.glob("reports/*.json")))
        show(browser, collector.url)
        assert "warehouse::OutOfStock<...>; called from main" in texts(browser, ".distinction")[1]
        press(browser, "null-dereference")
        assert "PairOfShelves" not in texts(browser, "main")[0]
        assert texts(browser, ".function")[0] == "warehouse::Index<...>::look_up(...)"
        check_fit(browser, "long-name")

        unfold(browser, "warehouse::Index")
        assert texts(browser, ".whole")[0].count("PairOfShelves") == 254 and tallest(browser, ".stack tr") < 500


def test_a_job_s_page_fits_a_phone_and_its_links_work(browser, job):
    show(browser, (job / "page.html").as_uri(), PHONE)
    check_fit(browser, "job", [DESKTOP, PHONE])
    assert texts(browser, ".list .badge") == ["new", "known", "gone"]
    assert texts(browser, ".card:last-child .doubt") == []
    assert "PairOfShelves" not in texts(browser, "main")[0] and tallest(browser, ".stack tr, .message") < 250

    for link in browser.find_elements(By.CSS_SELECTOR, ".list a"):
        link.click()
        assert texts(browser, ":target h2")[0].startswith(link.text) and browser.execute_script("return scrollY")
        browser.find_element(By.CSS_SELECTOR, ":target .back").click()
        assert browser.execute_script("return scrollY") == 0
    unfold_all(browser)
    check_fit(browser, "job-unfolded", [PHONE])
    assert browser.get_log("browser") == []
