// Taking CSS selectors apart.

/** The selectors of a list. One whose brackets do not pair up is left out, since it could spoil any that it is joined to. @param {string} list */
export function apart(list) {
  const found = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of `${list},`.matchAll(/\\.|"(?:[^"\\]|\\.)*"|[(),]/gs)) {
    depth += token === "(" ? 1 : token === ")" ? -1 : 0;
    if (depth < 0) break;
    if (token !== "," || depth > 0) continue;
    found.push(list.slice(start, index).trim());
    start = index + 1;
  }
  return found;
}
