"""`make check-browser`: the collector's pages in headless Chromium, used as a person would."""
import os
import random
import shutil
import time
from urllib.parse import quote

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from support.collector import Collector, eventually
from support.program import BUILD
from support.samples import HOSTILE, group_hash, hostile, report_id, sample

SCREENSHOTS = BUILD / "screenshots"
PAGES = {"groups": "/", "group": f"/groups/{group_hash(1)}", "report": f"/reports/{report_id(1)}"}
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
        collector.add(doubtful | {"time": now - 7200}, hostile(2, group=2))
        yield collector


def show(browser, url, width=1200, scheme="light"):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                            {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": width, "height": 1100, "deviceScaleFactor": 1, "mobile": False})
    browser.get(url)


def texts(browser, selector):
    return [element.text for element in browser.find_elements(By.CSS_SELECTOR, selector)]


def follow(browser, selector, by=By.CSS_SELECTOR):
    before = browser.current_url
    browser.find_element(by, selector).click()
    eventually(lambda: browser.current_url != before)


def style(browser, selector, name):
    return browser.find_element(By.CSS_SELECTOR, selector).value_of_css_property(name)


def test_from_the_list_to_a_report_s_registers(browser, collector):
    show(browser, collector.url)
    assert texts(browser, ".groups .count") == ["41", "1"]
    follow(browser, "Last seen", By.LINK_TEXT)
    assert texts(browser, ".groups .count") == ["1", "41"]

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
@pytest.mark.parametrize("scheme, width", [("light", 1200), ("dark", 1200), ("light", 400)])
def test_a_page_fits_follows_the_scheme_and_loads_nothing_from_elsewhere(browser, collector, page, scheme, width):
    show(browser, collector.url + PAGES[page], width, scheme)
    SCREENSHOTS.mkdir(exist_ok=True)
    browser.save_screenshot(str(SCREENSHOTS / f"{page}-{scheme}-{width}.png"))
    loaded = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
    red = int(style(browser, "body", "background-color").split("(")[1].split(",")[0])

    assert loaded and all(url.startswith(collector.url) for url in loaded)
    assert (red < 128) == (scheme == "dark")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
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
