"""Redraw the pages of the papers that the manual shows. It needs pdflatex and pdftoppm."""

import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from make_figures import run_page
from PIL import Image, ImageOps

DOCS = Path(__file__).resolve().parent.parent / "docs"
IMAGES = DOCS / "images" / "paper"


def render(stem, name):
    subprocess.run(["pdflatex", "-interaction=batchmode", stem], check=True)
    subprocess.run(["pdftoppm", "-r", "100", "-png", f"{stem}.pdf", name], check=True)


def trim(file):
    """Cut off a page's number, and the white around what is left."""
    page = Image.open(file)
    body = page.crop((0, 0, page.width, page.height - 70))
    ImageOps.expand(body.crop(ImageOps.invert(body).getbbox()), 20, "white").save(file)


def main():
    for old in IMAGES.glob("*.png"):
        old.unlink()
    tutorial = (DOCS / "tutorial-paper.md").read_text(encoding="utf-8")
    opening = (DOCS / "exams.md").read_text(encoding="utf-8").partition("![")[0]
    with TemporaryDirectory() as folder, chdir(folder):
        run_page(tutorial, folder, then="marks.write_feedback('.', 'tex')")
        render("midterm-01", "sheet")
        render("midterm-01-key", "key")
        render("3-third", "feedback")
        Path("feedback-1.png").unlink()  # The mistakes are on the second page.
        trim("feedback-2.png")
        run_page(opening, folder)
        render("quiz", "quiz")
        trim("quiz-1.png")
        for file in Path().glob("*.png"):
            Image.open(file).quantize(64).save(IMAGES / file.name, optimize=True)


if __name__ == "__main__":
    main()
