// Building and updating elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Content */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * Returns an HTML element. A function is a handler, and `data-key` identifies the element to `update`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {...Content} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** Like `h`, for SVG. @param {string} tag @param {Attributes} attributes @param {...Content} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Content[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** Returns a part of index.html. @param {string} selector */
export function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Makes an element's children like these, touching only what differs, so that focus, selection and scroll stay.
 * @param {Element} parent @param {...Content} children
 */
export function update(parent, ...children) {
  patchChildren(parent, h("div", {}, ...children));
}

/** @param {Node} parent @param {Node} model */
function patchChildren(parent, model) {
  const present = byIdentity(parent), wanted = byIdentity(model);
  // Removing first leaves the rest in place: a node that is moved loses its focus.
  for (const [identity, node] of present) if (!wanted.has(identity)) node.remove();
  let next = parent.firstChild;
  for (const [identity, fresh] of wanted) {
    const kept = present.get(identity);
    if (kept) patch(kept, fresh);
    if (kept && kept === next) next = next.nextSibling;
    else parent.insertBefore(kept ?? fresh, next);
  }
}

/** Returns the children by key, or else by their place among those of their kind. @param {Node} parent */
function byIdentity(parent) {
  /** @type {Map<string, ChildNode>} */
  const children = new Map();
  /** @type {Map<string, number>} */
  const seen = new Map();
  for (const child of parent.childNodes) {
    const kind = `${child.nodeName} ${child instanceof Element ? child.getAttribute("data-key") : ""}`;
    const place = seen.get(kind) ?? 0;
    seen.set(kind, place + 1);
    children.set(`${place} ${kind}`, child);
  }
  return children;
}

/** @param {Node} node @param {Node} model */
function patch(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  if (node instanceof HTMLElement && model instanceof HTMLElement) node.onclick = model.onclick;
  patchChildren(node, model);
}
