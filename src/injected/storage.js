// Copies one origin's local storage and IndexedDB to and from JSON, in the shapes that Playwright uses.

/** @type {Record<string, any>} */
const TYPED_ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};
const SPECIAL_VALUES = new Map(
  Object.entries({ undefined, null: null, NaN, Infinity, "-Infinity": -Infinity, "-0": -0 }),
);

/** @param {ArrayBufferLike} buffer @param {number} [offset] @param {number} [length] */
const toBase64 = (buffer, offset, length) =>
  btoa(Array.from(new Uint8Array(buffer, offset, length), (byte) => String.fromCharCode(byte)).join(""));
/** @param {string} text */
const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const answerTo = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @param {any} value @param {Map<object, number>} seen @returns {Promise<unknown>} */
async function encode(value, seen) {
  const special = [...SPECIAL_VALUES].find(([, other]) => Object.is(value, other));
  if (special) return { v: special[0] };
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value !== "object") return value;
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(value) } };
  const kind = Object.keys(TYPED_ARRAYS).find((name) => value instanceof TYPED_ARRAYS[name]);
  if (kind) return { ta: { b: toBase64(value.buffer, value.byteOffset, value.byteLength), k: kind } };
  // The next two are our additions. A key that was made unexportable cannot be copied by anyone, and becomes null.
  if (value instanceof Blob)
    return {
      blob: {
        b: toBase64(await value.arrayBuffer()),
        type: value.type,
        name: value instanceof File ? value.name : undefined,
      },
    };
  if (value instanceof CryptoKey) {
    return value.extractable
      ? {
          key: {
            jwk: await crypto.subtle.exportKey("jwk", value),
            algorithm: await encode(value.algorithm, seen),
            usages: value.usages,
          },
        }
      : { v: "null" };
  }
  if (seen.has(value)) return { ref: seen.get(value) };
  seen.set(value, seen.size + 1);
  const tag = Array.isArray(value) ? "a" : value instanceof Map ? "m" : value instanceof Set ? "s" : "o";
  /** @type {unknown[]} */
  const encoded = [tag];
  for (const item of tag === "o" ? Object.entries(value).flat() : tag === "m" ? [...value].flat() : value)
    encoded.push(await encode(item, seen));
  return encoded;
}

/** A container is a list that starts with its kind. @param {any[]} encoded @param {Map<number, unknown>} seen */
async function decodeContainer([tag, ...items], seen) {
  /** @type {any} */
  const built = tag === "a" ? [] : tag === "m" ? new Map() : tag === "s" ? new Set() : {};
  seen.set(seen.size + 1, built);
  for (let index = 0; index < items.length; index++) {
    const item = await decode(items[index], seen);
    if (tag === "a") built.push(item);
    else if (tag === "s") built.add(item);
    else if (tag === "m") built.set(item, await decode(items[++index], seen));
    else
      Object.defineProperty(built, item, {
        value: await decode(items[++index], seen),
        enumerable: true,
        writable: true,
        configurable: true,
      });
  }
  return built;
}

/** @param {any} value @param {Map<number, unknown>} seen @returns {Promise<any>} */
async function decode(value, seen) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return decodeContainer(value, seen);
  if ("ref" in value) return seen.get(value.ref);
  if ("v" in value) return SPECIAL_VALUES.get(value.v);
  if ("bi" in value) return BigInt(value.bi);
  if ("d" in value) return new Date(value.d);
  if ("r" in value) return new RegExp(value.r.p, value.r.f);
  if ("ab" in value) return fromBase64(value.ab.b);
  if ("ta" in value) return new TYPED_ARRAYS[value.ta.k](fromBase64(value.ta.b));
  if ("key" in value)
    return crypto.subtle.importKey(
      "jwk",
      value.key.jwk,
      await decode(value.key.algorithm, seen),
      true,
      value.key.usages,
    );
  if ("blob" in value) {
    const { b, type, name } = value.blob;
    return name === undefined ? new Blob([fromBase64(b)], { type }) : new File([fromBase64(b)], name, { type });
  }
  if (!value.a && !value.o) throw new Error(`a value of the kind "${Object.keys(value)}" is not supported`);
  // Older releases of Playwright write containers this way.
  return decodeContainer(
    value.a ? ["a", ...value.a] : ["o", ...value.o.flatMap((/** @type {any} */ { k, v }) => [k, v])],
    seen,
  );
}

/** @param {string | string[] | null} keyPath */
const keyPathFields = (keyPath) =>
  Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined };

/** @param {IDBObjectStore} store */
async function saveStore(store) {
  const indexes = [...store.indexNames]
    .map((name) => store.index(name))
    .map(({ name, keyPath, multiEntry, unique }) => {
      return { name, ...keyPathFields(keyPath), multiEntry, unique };
    });
  const [keys, values] = await Promise.all([answerTo(store.getAllKeys()), answerTo(store.getAll())]);
  const records = await Promise.all(
    values.map(async (value, index) => ({
      keyEncoded: store.keyPath === null ? await encode(keys[index], new Map()) : undefined,
      valueEncoded: await encode(value, new Map()),
    })),
  );
  return { name: store.name, autoIncrement: store.autoIncrement, ...keyPathFields(store.keyPath), indexes, records };
}

export async function saveStorage() {
  const databases = [];
  for (const { name = "", version } of await indexedDB.databases()) {
    const database = await answerTo(indexedDB.open(name));
    const stores = await Promise.all(
      [...database.objectStoreNames].map((store) => saveStore(database.transaction(store).objectStore(store))),
    );
    database.close();
    databases.push({ name, version, stores });
  }
  const items = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? "");
  return JSON.stringify({
    origin,
    localStorage: items.map((name) => ({ name, value: localStorage.getItem(name) })),
    indexedDB: databases,
  });
}

/** @param {{localStorage: {name: string, value: string}[], indexedDB?: any[]}} saved */
export async function restoreStorage(saved) {
  for (const { name, value } of saved.localStorage) localStorage.setItem(name, value);
  for (const { name, version, stores } of saved.indexedDB ?? []) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const store of stores) {
        const made = opening.result.createObjectStore(store.name, {
          autoIncrement: store.autoIncrement,
          keyPath: store.keyPathArray ?? store.keyPath,
        });
        for (const index of store.indexes) made.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
      }
    };
    const database = await answerTo(opening);
    for (const store of stores) {
      // Decoded first, because a transaction ends as soon as anything else is awaited.
      const records = await Promise.all(
        store.records.map(async (/** @type {any} */ record) => [
          "valueEncoded" in record ? await decode(record.valueEncoded, new Map()) : record.value,
          "keyEncoded" in record ? await decode(record.keyEncoded, new Map()) : record.key,
        ]),
      );
      const transaction = database.transaction(store.name, "readwrite");
      for (const [value, key] of records) transaction.objectStore(store.name).put(value, key);
      await new Promise((resolve, reject) =>
        Object.assign(transaction, { oncomplete: resolve, onabort: () => reject(transaction.error) }),
      );
    }
    database.close();
  }
}
