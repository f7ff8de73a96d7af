"""Take the README's picture: the first screen of a project's report.

    python scripts/report_picture.py [PROJECT] [--output docs/report.png]

It needs the dev extras, and Chromium or Chrome on the PATH.
"""

import argparse
import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
WIDTH = 1280


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("project", nargs="?", type=Path, default=Path())
    parser.add_argument(
        "--output", type=Path, default=Path(__file__).parents[1] / "docs/report.png"
    )
    arguments = parser.parse_args()
    report = arguments.project / "results/report/index.html"
    if not report.exists():
        sys.exit(f"There is no {report}. In that project, first run: claimlock run")
    if not (browser := next(filter(None, map(shutil.which, BROWSERS)), None)):
        sys.exit(f"None of these is on the PATH: {', '.join(BROWSERS)}.")

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser)
        page = chromium.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=1.5)
        page.goto(report.resolve().as_uri())
        bottom = page.locator("header").evaluate("header => header.getBoundingClientRect().bottom")
        page.set_viewport_size({"width": WIDTH, "height": round(bottom) + 16})
        picture = Image.open(io.BytesIO(page.screenshot()))
    picture.convert("RGB").quantize(256).save(arguments.output, optimize=True)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    main()
