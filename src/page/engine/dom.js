// The flat tree: the DOM as it is drawn, through shadow roots and slots.
// The files of this folder are joined into one function, so they share their top-level names.

/** A reason not to act, with a stable code. */
class Refusal extends Error {
  /** @param {string} code @param {string} message @param {boolean} [mayPass] Whether waiting could help. */
  constructor(code, message, mayPass = false) {
    super(message);
    this.code = code;
    this.mayPass = mayPass;
  }
}

/** @param {string} words @returns {Set<string>} */
const setOf = (words) => new Set(words.split(" "));

/** @param {string | null | undefined} text */
const squeeze = (text) => (text ?? "").replace(/[\u200b\u00ad\ufeff]/g, "").replace(/\s+/g, " ").trim();

/** @param {string} text @param {number} limit */
const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1).trimEnd()}…` : text);

/** @param {Element} element */
const shadowOf = (element) => element.shadowRoot ?? bridge.roots.get(element);

/** @type {(node: Node) => ArrayLike<Node> & Iterable<Node>} */
const childrenOf = memoized((node) => {
  if (node instanceof HTMLSlotElement) {
    const assigned = node.assignedNodes();
    if (assigned.length) return assigned;
  }
  if (node instanceof HTMLDetailsElement && !node.open) {
    return [...node.children].filter((child) => child.localName === "summary").slice(0, 1);
  }
  const [holder, children] = [(node instanceof Element && shadowOf(node)) || node, /** @type {Node[]} */ ([])];
  for (let child = holder.firstChild; child; child = child.nextSibling) {
    // Most of a long list is skipped, so it is not copied.
    if (children.push(child) > 128) return holder.childNodes;
  }
  return children;
});

/** @type {(node: Node) => Element | null} */
const parentOf = memoized((node) => {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll("slot");
  return (slots && [...slots].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
});

/** @param {Node} node @returns {Element[]} Nearest first. */
function ancestorsOf(node) {
  const found = [];
  for (let parent = parentOf(node); parent; parent = parentOf(parent)) found.push(parent);
  return found;
}

/** @param {Node} node @param {Node} container */
const isWithin = (node, container) => node === container || ancestorsOf(node).some((parent) => parent === container);

/**
 * The nodes below `root` in reading order.
 * @param {Node} root @param {(element: Element) => boolean} [enter] @returns {Generator<Node>}
 */
function* descendants(root, enter = () => true) {
  const stack = [childrenOf(root)[Symbol.iterator]()];
  while (stack.length) {
    const { done, value: node } = stack[stack.length - 1].next();
    if (done) stack.pop();
    else if (!(node instanceof Element)) yield node;
    else if (enter(node)) {
      yield node;
      stack.push(childrenOf(node)[Symbol.iterator]());
    }
  }
}

/** @param {string} selector @param {Element | Document} [root] @returns {Element[]} Also those in shadow roots. */
function queryDeep(selector, root = document) {
  const found = [];
  /** @type {ParentNode[]} */
  const scopes = [root];
  for (const scope of scopes) {
    for (const match of scope.querySelectorAll(selector)) found.push(match);
    const walker = document.createTreeWalker(scope, NodeFilter.SHOW_ELEMENT);
    for (let /** @type {Node | null} */ node = scope; node; node = walker.nextNode()) {
      const shadow = node instanceof Element && shadowOf(node);
      if (shadow) scopes.push(shadow);
    }
  }
  return found;
}

/** @param {Element} element @param {string} attribute @returns {Element[]} The elements that it names by id. */
function referencedBy(element, attribute) {
  if (!element.hasAttribute(attribute)) return [];
  const root = /** @type {Document} */ (element.getRootNode());
  return squeeze(element.getAttribute(attribute)).split(" ").flatMap((id) => (id && root.getElementById(id)) || []);
}

/** @param {number} x @param {number} y @returns {Element | null} */
function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)) && inner !== element; ) element = inner;
  return element;
}

/** @returns {Element | null} */
function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement); ) element = inner;
  return element;
}

/** @param {HTMLElement | SVGElement} element */
function giveFocus(element) {
  element.focus();
  forget();
  refuseIfAltered();
}

/** @param {Element} element @param {ScrollLogicalPosition} block @param {ScrollLogicalPosition} [inline] */
function bringTo(element, block, inline = "nearest") {
  element.scrollIntoView({ block, inline, behavior: "instant" });
  forget();
}

/** @param {Box} rect */
const boxOf = (rect) => [rect.x, rect.y, rect.width, rect.height].map(Math.round);

/** One range serves every measurement, since each live range slows every later change to the page. */
const ruler = document.createRange();

/** @param {Node} text */
function textRect(text) {
  ruler.selectNodeContents(text);
  return ruler.getBoundingClientRect();
}

/** Whether the element draws something other than its children. An object that could not load draws those. @param {Element} element */
const isOpaque = (element) => /^(video|audio|progress)$/.test(tagOf(element)) || (tagOf(element) === "object" && !textRect(element).width);

const FRAMES = "iframe, frame, object, embed";

/** Whether the element shows a document of its own. @param {Element} element */
function isFrame(element) {
  const tag = tagOf(element);
  if (tag === "embed") return element.getAttribute("type") === "text/html";
  if (!(element instanceof HTMLObjectElement)) return tag === "iframe" || tag === "frame";
  // An SVG icon is a document too.
  const isIcon = rectOf(element).height < 100 && /svg/.test(`${element.type} ${element.data} ${element.contentDocument?.contentType}`);
  return element.contentWindow !== null && !isIcon;
}

/** Resolves at the next frame, or soon anyway: frames that are out of sight are not drawn. @returns {Promise<void>} */
const nextFrame = () =>
  new Promise((resolve) => {
    requestAnimationFrame(() => resolve());
    setTimeout(resolve, 40);
  });

/** Lets the tasks that the page has queued run. @returns {Promise<void>} */
const nextTask = () => new Promise((resolve) => setTimeout(resolve));
