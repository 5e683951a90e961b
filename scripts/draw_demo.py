"""Draw the README's picture from a real run: python -m demo | python scripts/draw_demo.py"""

import sys
from html import escape
from pathlib import Path

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "demo.svg"
WIDTH, LINE, MARGIN = 720, 18, 20


def colour(line: str) -> str:
    if " P1 " in line:
        return "#ff9e80"
    if " S1 " in line:
        return "#8ddb8c"
    return "#adbac7" if line.startswith(" ") else "#ffffff"


def draw(output: str) -> str:
    steps = output[output.index("1. ") : output.index("Done in")].strip()
    lines = [line for line in steps.splitlines() if not line.startswith(("---", "  Assistant"))]
    rows = "".join(
        f'<text x="{MARGIN}" y="{MARGIN + LINE * row - 5}" fill="{colour(line)}" xml:space="preserve">'
        f"{escape(line)}</text>\n"
        for row, line in enumerate(lines, 1)
        if line
    )
    size = f'width="{WIDTH}" height="{2 * MARGIN + LINE * len(lines)}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="Menlo, Consolas, monospace" font-size="13">\n'
        f'<rect {size} rx="8" fill="#1c2128"/>\n{rows}</svg>\n'
    )


if __name__ == "__main__":
    PICTURE.write_text(draw(sys.stdin.read()), encoding="utf-8", newline="\n")
