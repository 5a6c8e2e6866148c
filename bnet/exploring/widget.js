// Shows what Python sends, and tells it what was clicked. Users' words enter only as text.

const SVG = "http://www.w3.org/2000/svg";
const LEAST_SCALE = 0.15; // pixels to a point; a picture that would be smaller starts as a part

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// Dragging and the arrow keys pan. Ctrl with the wheel, + and - zoom.
function camera(frame, svg) {
  const { width, height } = svg.viewBox.baseVal;
  const at = { x: width / 2, y: height / 2, scale: 1 };
  const move = (x, y, scale = at.scale) => {
    Object.assign(at, { x, y, scale: Math.min(Math.max(scale, 0.01), 5) });
    const [w, h] = [frame.clientWidth / at.scale, frame.clientHeight / at.scale];
    svg.setAttribute("viewBox", `${x - w / 2} ${y - h / 2} ${w} ${h}`);
  };
  const pan = (dx, dy) => move(at.x + dx / at.scale, at.y + dy / at.scale);
  const zoom = (factor) => move(at.x, at.y, at.scale * factor);
  const whole = () => Math.min(frame.clientWidth / width, frame.clientHeight / height, 1.4);
  const fit = () => move(width / 2, height / 2, whole());
  const offset = (element) => {
    const [a, b] = [element.getBoundingClientRect(), frame.getBoundingClientRect()];
    return [(a.left + a.right - b.left - b.right) / 2, (a.top + a.bottom - b.top - b.bottom) / 2];
  };
  const centre = (element) => {
    pan(...offset(element));
    zoom(Math.max(1 / at.scale, 1));
  };

  frame.style.height = `min(${Math.max(height * 1.4, 160)}px, 70vh)`;
  let isPlaced = false;
  const sizes = new ResizeObserver(() => {
    if (!frame.clientWidth) return;
    if (isPlaced) return pan(0, 0);
    isPlaced = true;
    fit();
    if (at.scale < LEAST_SCALE) centre(svg.querySelector(".node"));
  });
  sizes.observe(frame);
  frame.onpointerdown = (event) => {
    if (!event.target.closest("foreignObject, [role=button]")) frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => {
    if (frame.hasPointerCapture(event.pointerId)) pan(-event.movementX, -event.movementY);
  };
  frame.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 400));
  };
  const keys = {
    ArrowLeft: () => pan(-60, 0), ArrowRight: () => pan(60, 0),
    ArrowUp: () => pan(0, -60), ArrowDown: () => pan(0, 60),
    "+": () => zoom(1.25), "=": () => zoom(1.25), "-": () => zoom(0.8), 0: fit,
  };
  frame.onkeydown = (event) => {
    if (event.target.tagName === "INPUT" || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  frame.addEventListener("focusin", ({ target }) => {
    const [dx, dy] = offset(target);
    if (Math.abs(dx) > frame.clientWidth / 2 || Math.abs(dy) > frame.clientHeight / 2) pan(dx, dy);
  });
  return { zoom, fit, centre, stop: () => sizes.disconnect() };
}

// A change in percentage points or, where a risk is too small for that to show, as a factor.
function change(before, now) {
  const [arrow, sign] = now > before ? "▲×" : "▼÷";
  const [low, high] = [Math.min(before, now), Math.max(before, now)];
  if (high - low >= 0.0005) return arrow + (100 * (high - low)).toFixed(1);
  if (!low || high < 1.5 * low) return "";
  const factor = Number((high / low).toPrecision(2));
  return arrow + sign + (factor < 1e4 ? factor : factor.toExponential(0).replace("+", ""));
}

// Fills the room that Graphviz left in a card, and returns the function that shows a belief.
function card(group, name, form, choose) {
  const corners = Array.from(group.querySelectorAll("polygon")[1].points);
  const [xs, ys] = [corners.map((p) => p.x), corners.map((p) => p.y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  const room = group.appendChild(document.createElementNS(SVG, "foreignObject"));
  const box = { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
  for (const key in box) room.setAttribute(key, box[key]);

  const body = add(room, "div", { className: "card", role: "group", ariaLabel: name });
  const list = add(body, "div", { className: "states" });
  const rows = form.states.map((state, number) => {
    const button = add(list, "button", { title: state, onclick: () => choose({ state: number }) });
    const [label, bar, text, shift] = ["state", "bar", "share", "change"].map((className) =>
      add(button, "span", { className }),
    );
    label.textContent = state;
    return { button, bar, text, shift };
  });
  const curve = form.hasCurve && add(body, "div", { className: "curve" });
  const moments = form.hasField && add(body, "div", { className: "moments" });
  const field = form.hasField && add(body, "input", { type: "number", step: "any", ariaLabel: name });
  let accepted = "";
  if (field) {
    field.placeholder = "type a number";
    field.onchange = () => {
      if (!field.reportValidity()) return;
      choose({ number: field.value ? +field.value : null });
      field.value = accepted; // The new number comes back with the view, unless it is refused.
    };
  }

  return (belief, isChosen) => {
    rows.forEach((row, number) => {
      const now = belief.bars[number];
      const before = row.now ?? now;
      const moved = change(before, now);
      const isPressed = isChosen && now === 1;
      if (row.now === now && !row.moved && row.isPressed === isPressed) return;
      Object.assign(row, { now, moved, isPressed });
      row.button.ariaPressed = isPressed;
      row.bar.style.cssText = `--now: ${100 * now}%; --before: ${100 * before}%; --tick: ${moved ? 2 : 0}px`;
      row.text.textContent = belief.texts[number];
      row.shift.textContent = moved;
    });
    if (curve) curve.replaceChildren();
    for (const height of belief.curve ?? []) add(curve, "span").style.height = `${100 * height}%`;
    accepted = belief.number ?? "";
    if (field) [moments.textContent, field.value] = [belief.moments ?? "", accepted];
  };
}

// Makes a whole node a button, and returns the function that shows its note.
function junction(group, name, choose) {
  const note = Array.from(group.querySelectorAll("text")).at(-1);
  const xs = group.querySelector("path").getAttribute("d").match(/-?[\d.]+(?=,)/g).map(Number);
  note.setAttribute("x", (Math.min(...xs) + Math.max(...xs)) / 2);
  note.setAttribute("text-anchor", "middle");
  Object.assign(group, { role: "button", ariaLabel: name, tabIndex: 0, onclick: () => choose({}) });
  group.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose({});
  };
  return (text, isChosen) => ([note.textContent, group.ariaPressed] = [text, isChosen]);
}

// Styles lie over Graphviz's attributes, so an empty one gives back the first look.
function paint(element, look) {
  const key = JSON.stringify(look);
  if (element.painted === key) return;
  element.painted = key;
  const shapes = Array.from(element.querySelectorAll(":scope > path, :scope > polygon"));
  if (element.classList.contains("edge")) {
    for (const shape of shapes) {
      const isLine = shape.tagName === "path";
      shape.style.stroke = look.color ?? "";
      shape.style.strokeWidth = look.penwidth ?? "";
      if (isLine) shape.style.strokeDasharray = look.style === "dashed" ? "5 3" : "";
      else shape.style.fill = look.color ?? "";
    }
    return;
  }
  shapes[0].style.fill = look.fill ?? "";
  Object.assign(shapes.at(-1).style, { stroke: look.border ?? "", strokeWidth: look.thickness ?? "" });
  for (const text of element.querySelectorAll(":scope > text")) text.style.fill = look.ink ?? "";
}

function render({ model, el }) {
  const { svg: drawing, names, titles, forms } = model.get("scene");
  const root = add(el, "div", { className: "bnet-explorer" });
  const tools = add(root, "div", { className: "tools" });
  const frame = add(root, "div", { className: "frame", tabIndex: 0, ariaLabel: "The graph" });
  const message = add(root, "div", { className: "message", role: "alert" });
  const caption = add(root, "pre", { className: "caption", role: "status" });
  const remark = add(frame, "pre", { className: "remark", hidden: true });
  const svg = frame.appendChild(new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement);
  const eye = camera(frame, svg);
  // Notebooks take single keys as commands, even from a widget.
  root.dataset.lmSuppressShortcuts = "true";
  root.onkeydown = (event) => event.stopPropagation();

  const [nodes, edges] = [[], []];
  for (const node of svg.querySelectorAll(".node")) nodes[node.querySelector("title").textContent.slice(1)] = node;
  for (const edge of svg.querySelectorAll(".edge")) edges[edge.id.slice(1)] = edge;
  for (const title of svg.querySelectorAll("title")) title.remove();

  const mode = forms && add(tools, "select", { ariaLabel: "What a click does" });
  for (const text of forms ? ["Observe", "Intervene"] : []) add(mode, "option", { text });
  const tool = (textContent, ariaLabel, onclick) => add(tools, "button", { textContent, ariaLabel, onclick });
  tool("Clear", "Clear", () => model.send({ kind: "clear" }));
  tool("−", "Zoom out", () => eye.zoom(0.8));
  tool("+", "Zoom in", () => eye.zoom(1.25));
  tool("Fit", "Fit", eye.fit);
  const find = add(tools, "input", { type: "search", placeholder: "Find a node", ariaLabel: "Find a node" });
  find.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    const words = find.value.trim().toLowerCase();
    const spellings = names.map((name, number) => [name, titles[number]].map((s) => s.toLowerCase()));
    const exact = spellings.findIndex((each) => each.includes(words));
    const found = nodes[exact >= 0 ? exact : spellings.findIndex((each) => each.some((s) => s.includes(words)))];
    message.textContent = found ? "" : `No node is called ${find.value}.`;
    if (!found) return;
    eye.centre(found);
    (found.querySelector("button, input") ?? found).focus({ preventScroll: true });
  };

  const shows = nodes.map((group, node) => {
    const choose = (what) => model.send({ kind: "choose", node, intervene: mode?.selectedIndex === 1, ...what });
    if (!forms) return junction(group, names[node], choose);
    const ask = (isAsked) => {
      if (isAsked && remark.hidden) model.send({ kind: "hover", node });
      remark.hidden = !isAsked;
    };
    group.onpointerover = (event) => ask(!event.target.closest("foreignObject"));
    group.onpointerleave = () => ask(false);
    group.onkeydown = (event) => ask(event.key === "?");
    return card(group, titles[node], forms[node], choose);
  });

  const showView = () => {
    const view = JSON.parse(model.get("view"));
    nodes.forEach((node, number) => {
      paint(node, view.looks[number] ?? {});
      if (forms) shows[number](view.beliefs[number], number in view.looks);
      else shows[number](view.notes[number], view.chosen[number]);
    });
    edges.forEach((edge, number) => paint(edge, view.edges[number] ?? {}));
    caption.textContent = view.caption;
  };
  const listeners = {
    "change:view": showView,
    "change:message": () => (message.textContent = model.get("message")),
    "change:remark": () => (remark.textContent = model.get("remark")),
  };
  for (const [event, listener] of Object.entries(listeners)) {
    model.on(event, listener);
    listener();
  }
  return eye.stop;
}

export default { render };
