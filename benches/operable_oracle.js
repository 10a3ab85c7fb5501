// What a person could operate on a screen, found in the page's own world and with none of Errand's code. It has
// what only a debugger has: each element's listeners, and the selectors that delegated listeners ask about.

/** @param {(element: Element) => Record<string, unknown>} listenersOf */
globalThis.operableThings = (listenersOf) => {
  const DECLARED =
    "a[href], button, input, select, textarea, summary, [contenteditable=true], [role=button], [role=link], [role=tab], " +
    "[role=option], [role=checkbox], [role=radio], [role=switch], [role=combobox], [role^=menuitem], [role=treeitem]";

  /** A click that hits nothing makes a delegated listener try all of its selectors. */
  function askedSelectors() {
    const [asked, probe] = [new Set(), document.body.appendChild(document.createElement("i"))];
    for (const method of /** @type {const} */ (["closest", "matches"])) {
      Object.defineProperty(probe, method, { value: (/** @type {string} */ selector) => void asked.add(selector) });
    }
    probe.click();
    probe.remove();
    return [...asked];
  }

  const asked = askedSelectors();
  const points = (/** @type {Element | null} */ element) => element && getComputedStyle(element).cursor === "pointer";
  const listens = (/** @type {Element} */ element) =>
    Object.keys(listenersOf(element)).some((type) => /^(click|mousedown|pointerdown)$/.test(type));
  const all = [...document.body.querySelectorAll("*")];
  const candidates = all.filter((element) => {
    if (element.matches(DECLARED)) return true;
    if (element.closest("button, a[href], summary") || element.closest("label")?.control) return false;
    const isAsked = asked.some((selector) => element.matches(selector));
    return points(element) && (isAsked || listens(element) || !points(element.parentElement));
  });
  const text = (/** @type {Element} */ element) => /** @type {HTMLElement} */ (element).innerText?.trim();
  // A wrapper that shows nothing but the controls in it, and has no listener of its own, is those controls.
  const things = candidates.filter((outer) => {
    const inner = candidates.filter((other) => other !== outer && outer.contains(other) && other.checkVisibility());
    const isAllTheirs = inner.map(text).join("").replace(/\s/g, "") === text(outer)?.replace(/\s/g, "");
    return outer.matches(DECLARED) || !inner.length || !isAllTheirs || (inner.length > 1 && listens(outer));
  });

  /** @param {Element} element */
  const boxOf = (element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return [x, y, width, height].map(Math.round);
  };
  /** @param {Element} element */
  function pressPoint(element) {
    const [x, y, width, height] = boxOf(element);
    return [0.5, 0.1, 0.9]
      .map((across) => ({ x: x + width * across, y: y + height / 2 }))
      .find((point) => width > 1 && height > 1 && element.contains(document.elementFromPoint(point.x, point.y)));
  }
  /** A styled checkbox is pressed by its label. @param {Element} thing */
  const facesOf = (thing) => [
    thing,
    ...("labels" in thing && thing.labels instanceof NodeList ? /** @type {NodeListOf<Element>} */ (thing.labels) : []),
  ];
  const isSeen = (/** @type {Element} */ face) =>
    face.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && Boolean(pressPoint(face));

  return {
    /** The things that show now, by number. */
    shown: () => things.flatMap((thing, number) => (facesOf(thing).some(isSeen) ? number : [])),
    /** Where to rest the pointer, to see whether the others appear. */
    places() {
      const hosts = things
        .filter((thing) => !isSeen(thing))
        .map((thing) => all.findLast((outer) => outer.contains(thing) && isSeen(outer)));
      return [...new Set(hosts)].flatMap((host) => (host && pressPoint(host)) || []);
    },
    hovered: () => things.findLastIndex((thing) => thing.matches(":hover")),
    describe: () =>
      things.map((thing) => ({
        boxes: facesOf(thing).map(boxOf),
        markup: thing.outerHTML.replace(/\s+/g, " ").slice(0, 200),
        parent: all.indexOf(thing.parentElement ?? thing),
      })),
  };
};
