"""Time every slider of the playground, from its input event to the painted frame.

Run `python benchmarks/redraw.py [WORD...]`, for all pages or those whose address has a word.
It needs the `test` extra and Chromium on PATH.
"""

import re
import shutil
import statistics
import subprocess
import sys

from playwright.sync_api import sync_playwright

# Twelve positions from one end of the slider to the other.
_SWEEP = """async (slider) => {
    const board = document.getElementById("board"), first = slider.value, times = [];
    const move = async (value) => {
        const drawn = new Promise((done) => new MutationObserver(
            () => board.ariaBusy === "false" && done()
        ).observe(board, { attributeFilter: ["aria-busy"] }));
        const start = performance.now();
        slider.value = value;
        slider.dispatchEvent(new Event("input", { bubbles: true }));
        await drawn;
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        return performance.now() - start;
    };
    for (let at = 0; at < 12; at++) {
        times.push(await move(+slider.min + (slider.max - slider.min) * at / 11));
        await new Promise((done) => setTimeout(done, 50));
    }
    await move(first);
    return times;
}"""


def main() -> None:
    command = [sys.executable, "-m", "heldout", "play", "--no-browser", "--port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            address = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.goto(f"{address}/traps/folds")
            traps = page.locator(".lessons a").evaluate_all("links => links.map(a => a.pathname)")
            scenes = ["/split", "/measure", "/diagnose", "/diagnose?folds=on"]
            print(f"{'page':32}{'slider':12}median  slowest (ms)")
            for path in [*scenes, *(f"{trap}?guess=a" for trap in traps)]:
                if sys.argv[1:] and not any(word in path for word in sys.argv[1:]):
                    continue
                page.goto(address + path)
                page.wait_for_selector("#board[aria-busy=false]")
                for slider in page.get_by_role("slider").all():
                    name, times = slider.get_attribute("name"), slider.evaluate(_SWEEP)
                    print(f"{path:32}{name:12}{statistics.median(times):6.0f}{max(times):9.0f}")
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
