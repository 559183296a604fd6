// Draws each `.plot` from its Vega-Lite spec. A spec is compiled once; after that its data is swapped.

let loaded;
const drawn = new Map();
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) drawn.get(target)?.view.width(target.clientWidth).runAsync();
});

export async function drawPlots(board) {
  for (const [element, { view }] of drawn) {
    if (element.isConnected) continue;
    view.finalize();
    resized.unobserve(element);
    drawn.delete(element);
  }
  if (!board.querySelector(".plot")) return;
  await (loaded ??= import("/vega.js"));
  for (const element of board.querySelectorAll(".plot")) await draw(element);
}

async function draw(element) {
  const text = element.dataset.spec;
  const last = drawn.get(element);
  if (last?.text === text) return;
  const spec = JSON.parse(text);
  const { datasets, params, ...rest } = spec;
  const shape = JSON.stringify(rest);
  const rows = Object.entries(datasets).map(([name, values]) => [name, JSON.stringify(values)]);
  let view = last?.view;
  if (last?.shape === shape) {
    for (const { name, value } of params) {
      if (String(view.signal(name)) !== String(value)) view.signal(name, value);
    }
    for (const [name, values] of rows) {
      if (last.rows.get(name) !== values) view.data(name, datasets[name]);
    }
    await view.runAsync();
  } else {
    view?.finalize();
    const inner = document.createElement("div");
    inner.ariaHidden = "true";
    element.replaceChildren(inner);
    // `ast` interprets expressions, since the page's policy forbids eval.
    const options = { actions: false, ast: true, defaultStyle: false, hover: false, tooltip: false };
    ({ view } = await vegaEmbed(inner, { ...spec, width: element.clientWidth }, options));
    resized.observe(element);
  }
  drawn.set(element, { view, shape, text, rows: new Map(rows) });
}

// The value on a plot's x axis under the pointer.
export function valueAt(element, pointer) {
  const { view } = drawn.get(element) ?? {};
  const left = element.getBoundingClientRect().left;
  return view?.scale("x").invert(pointer.clientX - left - view.padding().left);
}
