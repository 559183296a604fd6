// Dragging in a plot moves the slider that it names.

import { valueAt } from "./plots.js";

const SLACK = 10; // pixels that a finger moves before it is clear whether it drags or scrolls

export function followDrags(board, moved, ended) {
  board.addEventListener("pointerdown", (down) => {
    const plot = down.target.closest(".plot:not([data-drags=''])");
    if (!plot || down.button) return;
    const slider = board.querySelector(`input[type=range][name="${plot.dataset.drags}"]`);
    let gesture = down.pointerType === "touch" ? "unclear" : "drag";

    function follow(pointer) {
      const [across, along] = [pointer.clientX - down.clientX, pointer.clientY - down.clientY].map(Math.abs);
      if (gesture === "unclear" && Math.max(across, along) > SLACK) gesture = across > 2 * along ? "drag" : "scroll";
      const value = valueAt(plot, pointer);
      if (gesture !== "drag" || value === undefined) return;
      const distances = JSON.parse(slider.dataset.stops ?? "null")?.map((stop) => Math.abs(stop - value));
      slider.value = distances ? distances.indexOf(Math.min(...distances)) : value;
      moved(slider);
    }

    plot.setPointerCapture(down.pointerId);
    plot.onpointermove = follow;
    plot.onpointerup = plot.onpointercancel = (end) => {
      plot.onpointermove = plot.onpointerup = plot.onpointercancel = null;
      if (end.type === "pointerup") follow(end);
      if (gesture === "drag") ended();
    };
    follow(down);
  });
}
