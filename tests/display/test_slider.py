"""The page of an animation, in a real browser."""

import os
import shutil

import pytest

import graphplan as gp

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
PLAN = gp.uniform_cost_search(gp.MagicTramProblem(2, 6), trace=True)
COUNT = len(PLAN.trace)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=900,600"
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not program or not shutil.which("chromedriver"):
        pytest.skip("needs Chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in [*FLAGS.split(), f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium will not start as root otherwise.
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as chrome:
        yield chrome


@pytest.fixture
def page(browser, tmp_path):
    gp.animate(PLAN, seconds=0.05).save(tmp_path / "steps.html")
    browser.get((tmp_path / "steps.html").as_uri())
    return browser


def step_of(page):
    """The step that the picture, the thumb and the number all show."""
    pictures, thumb, number = page.execute_script(
        "return [[...document.images].filter(image => image.offsetHeight).map(image => image.alt),"
        "document.querySelector('input').value, document.querySelector('output').value]"
    )
    assert (pictures, number) == ([f"Step {thumb}"], thumb)
    return int(thumb)


def button(page, text):
    return page.find_element("xpath", f"//button[text()='{text}']")


def test_the_buttons_step_and_stop_at_the_ends(page):
    assert page.title == page.find_element("tag name", "h1").text == "Uniform cost search"
    assert page.execute_script("return document.documentElement.scrollHeight <= innerHeight")
    steps = []
    for text in ["Previous", *["Next"] * COUNT, "Previous"]:
        button(page, text).click()
        steps.append(step_of(page))
    assert steps == [*range(1, COUNT + 1), COUNT, COUNT - 1]


@pytest.mark.parametrize("focus", ["body", "input", "button"])
def test_a_key_moves_one_step_wherever_the_focus_is(page, focus):
    page.execute_script("arguments[0].focus()", page.find_element("tag name", focus))
    steps = []
    for key in (Keys.RIGHT, Keys.PAGE_DOWN, Keys.LEFT, Keys.END, Keys.PAGE_UP, Keys.HOME):
        webdriver.ActionChains(page).send_keys(key).perform()
        steps.append(step_of(page))
    assert steps == [2, 3, 2, COUNT, COUNT - 1, 1]


@pytest.mark.parametrize("by_key", [False, True])
def test_it_plays_to_the_end_and_stops(page, by_key):
    from selenium.webdriver.support.wait import WebDriverWait

    if by_key:
        button(page, "Previous").send_keys(Keys.SPACE)
    else:
        button(page, "Play").click()
    WebDriverWait(page, 20, 0.05).until(lambda page: step_of(page) == COUNT)
    assert button(page, "Play").is_displayed()


def test_it_pauses(browser, tmp_path):
    gp.animate(PLAN, seconds=60).save(tmp_path / "slow.html")
    browser.get((tmp_path / "slow.html").as_uri())
    button(browser, "Play").click()
    button(browser, "Pause").click()
    assert (button(browser, "Play").is_displayed(), step_of(browser)) == (True, 1)


def test_the_picture_matches_the_thumb_after_a_reload_and_after_going_back(page):
    page.find_element("tag name", "input").click()
    middle = step_of(page)
    assert 1 < middle < COUNT
    page.refresh()
    assert step_of(page) == middle
    page.get("about:blank")
    page.back()
    assert step_of(page) == middle
