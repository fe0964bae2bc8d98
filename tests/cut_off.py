"""What a page loses at its edge, on a phone and on paper."""

# The width in CSS pixels, and the medium. A4 is 180 mm wide between its margins.
MEDIA = {"a phone": (360, "screen"), "A4": (680, "print")}

# On a screen, a picture may be wider than its frame, which then scrolls.
OVERFLOWING = """(medium) => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  const edge = document.documentElement.clientWidth + 1;
  const scrolls = (part) => medium === "screen" && part.matches(".scroll:has(> img, > svg)");
  const isCut = (part) => part.getBoundingClientRect().right > edge
    || (part.clientWidth > 0 && part.scrollWidth > part.clientWidth + 1 && !scrolls(part));
  const parts = [...document.querySelectorAll("body *:not(svg *, input, select, option)")];
  const cut = parts.filter((part) => !scrolls(part.parentElement) && isCut(part));
  return [...new Set(cut.map((part) => part.closest("[id]")?.id ?? part.tagName))];
}"""


def cut_off(page):
    """For a Playwright page: the parts that reach past the edge, as "comparison on A4"."""
    found, size = [], page.viewport_size
    for name, (width, medium) in MEDIA.items():
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=medium)
        found += [f"{part} on {name}" for part in page.evaluate(OVERFLOWING, medium)]
    page.set_viewport_size(size)
    page.emulate_media(media="screen")
    return found
