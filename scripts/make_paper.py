"""Redraw the pages that the tutorial on papers shows. It needs pdflatex and pdftoppm."""

import re
import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

DOCS = Path(__file__).resolve().parent.parent / "docs"
IMAGES = DOCS / "images" / "paper"


def main():
    page = (DOCS / "tutorial-paper.md").read_text(encoding="utf-8")
    for old in IMAGES.glob("*.png"):
        old.unlink()
    with TemporaryDirectory() as folder, chdir(folder):
        exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
        for name, stem in ("sheet", "midterm-01"), ("key", "midterm-01-key"):
            subprocess.run(["pdflatex", "-interaction=batchmode", stem], check=True)
            subprocess.run(["pdftoppm", "-r", "100", "-png", f"{stem}.pdf", name], check=True)
        for file in Path().glob("*.png"):
            Image.open(file).quantize(64).save(IMAGES / file.name, optimize=True)


if __name__ == "__main__":
    main()
