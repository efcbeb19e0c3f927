// Building elements. Text only ever becomes text nodes, and the page's policy forbids any other way.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/**
 * An element from "tag.class.class", optional attributes, and children (elements, text, or lists of them).
 * An `on...` attribute is a listener, `style` is an object, and a false or null attribute is left out.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.entries(value).forEach((entry) => element.style.setProperty(...entry));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** Calls `render` only with data unlike the last, so that polling disturbs neither focus nor a click. */
export function whenChanged(render) {
  let last;
  return (...data) => {
    const text = JSON.stringify(data);
    if (text === last) return;
    last = text;
    render(...data);
  };
}

/** A canvas's context, cleared and scaled so that it is drawn on in CSS pixels. */
export function blankContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
    Math.round(side * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineCap = context.lineJoin = "round";
  return context;
}
