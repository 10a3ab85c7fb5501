// Visiting each record of a list once, over all its pages, also while the visits take records out of it.

/**
 * @typedef {{url: string | null, texts: string[], text: string}} Row
 * @typedef {object} Listing One page of a list.
 * @property {Row[]} records
 * @property {boolean} has_more
 * @property {boolean} is_addressable Whether its address alone brings it back.
 * @property {() => Promise<unknown>} [turn] Goes to the next page.
 * @property {() => Promise<boolean>} [scrollUp] For a list that draws only the rows in sight. It says whether that moved.
 * @property {() => Promise<boolean>} [scrollDown]
 * @typedef {object} Driver
 * @property {() => Promise<Listing>} list
 * @property {() => string} url
 * @property {(url: string) => Promise<unknown>} goto
 * @property {{actions: number, writes: number}} counts So far.
 */

/** What tells a list's records apart, and is least likely to change with an edit. @param {Listing} page @returns {(record: Row) => string} */
function identityIn({ records, scrollDown }) {
  /** @type {((record: Row) => string | null | undefined)[]} */
  const parts = [
    ({ url }) => url,
    ...[0, 1, 2].map(
      (at) =>
        (/** @type {Row} */ { texts }) =>
          texts[at],
    ),
  ];
  // A text that tells the rows in sight apart may come again further down.
  const part = parts
    .slice(0, scrollDown ? 1 : undefined)
    .find((part) => records.every(part) && new Set(records.map(part)).size === records.length);
  return (record) => part?.(record) ?? record.text;
}

/** Whether records that have no address are the earlier ones in their places, with one text changed. @param {Row[]} before @param {Row[]} now */
function areEdited(before, now) {
  if (before.length !== now.length || now.every(({ url }) => url)) return false;
  const kept = now.map(({ texts }, at) => texts.filter((text) => before[at].texts.includes(text)));
  const isAlike = now.every(({ texts }, at) => kept[at].length >= texts.length - 1);
  // What they kept must tell them apart, or any other records would do as well.
  return isAlike && new Set(kept.map(String)).size > 1;
}

/** @param {Driver} driver @param {(record: Row) => unknown} visit */
export async function eachRecord(driver, visit) {
  const listFromTop = async () => {
    let listing = await driver.list();
    while (await listing.scrollUp?.()) listing = await driver.list();
    return listing;
  };
  let [page, address, counted] = [await listFromTop(), driver.url(), { ...driver.counts }];
  const [keyOf, seen, { is_addressable: isAddressable }] = [identityIn(page), new Set(), page];
  const writesBefore = counted.writes;
  const keysOf = (/** @type {Row[]} */ records) => {
    const counts = new Map();
    return records.map(keyOf).map((key) => `${key} ${counts.set(key, (counts.get(key) ?? 0) + 1).get(key)}`);
  };
  const goBack = async (mustReload = false) => {
    if (driver.url() !== address || mustReload) await driver.goto(address);
    return driver.list();
  };
  // A visit that only opens a record's address need not come back to the list each time.
  const usesRow = /\brow\b/.test(String(visit));
  for (let isLast = false; !isLast; counted = { ...driver.counts }) {
    const [{ records, has_more: hasMore }, keys] = [page, keysOf(page.records)];
    let [now, listedAt] = [records, driver.counts.actions];
    for (const [index, key] of keys.entries()) {
      if (seen.has(key)) continue;
      seen.add(key);
      if (usesRow && driver.counts.actions > listedAt)
        [now, listedAt] = [(await goBack()).records, driver.counts.actions];
      const record = now[keysOf(now).indexOf(key)] ?? now.find((other) => keyOf(other) === keyOf(records[index]));
      if (!record) throw new Error(`the list no longer has ${JSON.stringify(records[index].text.slice(0, 80))}`);
      await visit(record);
    }
    const [hasWritten, hasLeft] = [driver.counts.writes > counted.writes, driver.url() !== address];
    if (!hasMore && !page.turn && !page.scrollDown) return;
    // A record that left the list has let another move up from the next page.
    if (driver.counts.actions > counted.actions) page = await goBack(hasWritten && isAddressable);
    const fresh = keysOf(page.records).filter((key) => !seen.has(key));
    if (fresh.length && hasLeft && !isAddressable)
      throw new Error("the list is not as it was left, and no address brings it back");
    if (fresh.length && !areEdited(records, page.records)) continue;
    fresh.forEach((key) => seen.add(key));
    if (await page.scrollDown?.()) {
      page = await driver.list();
      continue;
    }
    if (page.has_more && !page.turn) throw new Error("the list has more pages; give eachRecord {next: locator}");
    isLast = !page.turn;
    if (!page.turn) continue;
    const left = String(keysOf(page.records));
    await page.turn();
    [page, address] = [await listFromTop(), driver.url()];
    // A list that is sorted by its last change has its visited records at the end.
    const mayRepeat = hasWritten || (driver.counts.writes > writesBefore && String(keysOf(page.records)) !== left);
    if (page.records.length && keysOf(page.records).every((key) => seen.has(key)) && !mayRepeat)
      throw new Error("the next page has the same records");
  }
}
