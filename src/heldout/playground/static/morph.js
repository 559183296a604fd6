// Makes the page match the server's HTML in place, so that focus, drags and plots survive.

export function morphChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  wanted.forEach((node, at) => {
    // An element with an id stays the same element, whatever comes and goes before it.
    const same = node.id && [...old.children].find((child) => child.id === node.id);
    while (same && old.childNodes[at] !== same && !ids.has(old.childNodes[at].id || null)) {
      old.childNodes[at].remove();
    }
    const present = old.childNodes[at];
    if (!present) old.append(node);
    else if (present.id && present.id !== node.id && ids.has(present.id)) present.before(node);
    else if (present.nodeName !== node.nodeName || present.id !== node.id) present.replaceWith(node);
    else if (!present.isEqualNode(node)) morph(present, node);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.data = fresh.data;
    return;
  }
  if (old.matches(".plot") !== fresh.matches(".plot")) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // A plot draws its own children, and an inert stage keeps its last good picture.
  if (!old.matches(".plot, [inert]")) morphChildren(old, fresh);
}

// Shows the server's values in the controls, except in the one that is being typed in.
export function showValues(board, typing) {
  for (const input of board.querySelectorAll("input:is([type=range], [type=number], [type=text])")) {
    if (input !== typing && input.value !== input.defaultValue) input.value = input.defaultValue;
  }
  for (const input of board.querySelectorAll("input[type=checkbox], input[type=radio]")) {
    input.checked = input.defaultChecked;
  }
  for (const option of board.querySelectorAll("option")) option.selected = option.defaultSelected;
}
