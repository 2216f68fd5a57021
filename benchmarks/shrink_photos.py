"""Copy a photo set through the page's own shrinking, so that the scorer can measure what it costs.

The public sets are small already, and the page would leave most of their photos alone. So each is redrawn, at the
share of its size that a 12 MP photo keeps of what the server would store.
"""

import argparse
import shutil
from base64 import b64decode, b64encode
from pathlib import Path

from PIL import Image

from benchmarks.driving import ROOT, chromium

SHARE = 1600 / 2016
MEDIA = ROOT / "nabi" / "web" / "static" / "media"
REDRAW = """async ([text, side, quality]) => {
  const { redrawn } = await import("/shrinking.js");
  const photo = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  const jpeg = await redrawn(photo, [[side, quality]]);
  return btoa(Array.from(new Uint8Array(await jpeg.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--quality", type=float, default=0.8, help="the page goes down to 0.5 for a busy scene")
    args = parser.parse_args()
    with chromium() as browser:
        page = browser.new_page()
        # The browser gets the scripts straight from their files, so no server is needed.
        page.route("**/*", lambda route: route.fulfill(path=MEDIA / Path(route.request.url).name))
        page.goto("http://localhost/shrinking.js")
        for source in filter(Path.is_file, args.photos.rglob("*")):
            copy = args.out / source.relative_to(args.photos)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.suffix == ".jpg":
                side = SHARE * max(Image.open(source).size)
                text = b64encode(source.read_bytes()).decode()
                copy.write_bytes(b64decode(page.evaluate(REDRAW, [text, side, args.quality])))
            else:
                shutil.copyfile(source, copy)


if __name__ == "__main__":
    main()
