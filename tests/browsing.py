"""What the browser tests share."""

PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
MARKUP = "<img src=x onerror=alert(1)>"
DOUBLE_CLICK_MS = 500


def expect(subject):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)  # the first game may have to be compiled
    return expect(subject)


def press(page, name):
    """Click a button, and wait until a further click is no longer half of a double click."""
    button = page.get_by_role("button", name=name, exact=True)
    repeats = button.get_attribute("data-repeats") is not None
    button.click()
    if not repeats:
        page.wait_for_timeout(DOUBLE_CLICK_MS)


def click_twice(page, control, by_touch=False):
    """At one place and 200 ms apart, whatever the first click has put there."""
    control.scroll_into_view_if_needed()
    box = control.bounding_box()
    act = page.touchscreen.tap if by_touch else page.mouse.click
    for pause in (200, DOUBLE_CLICK_MS):
        act(box["x"] + 15, box["y"] + box["height"] / 2)
        page.wait_for_timeout(pause)
