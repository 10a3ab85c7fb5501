// Vaults, and what each holds. Values go in and are never shown again.

import { call, deletionOf, get } from "./api.js";
import { button, facts, h, heading, quiet, when } from "./dom.js";
import { ask, field, removal } from "./forms.js";
import { listing } from "./listing.js";

/** @param {Visit} visit */
export async function vaultsPage({ signal }) {
  /** @type {Record<string, (vault: Schemas["Vault"], refresh: () => Promise<void>) => Content>} */
  const columns = {
    Name: ({ id, name }) => h("a", { href: `#/vaults/${id}` }, name),
    Id: ({ id }) => h("code", {}, id),
    Made: (vault) => quiet(when(vault.created_at)),
    Manage: ({ id, name }, refresh) =>
      removal(
        "Delete",
        `Delete ${name} and all in it?`,
        "Runs and sessions that name this vault will fail.",
        deletionOf(`/vaults/${id}`),
        refresh,
      ),
  };
  const create = async (/** @type {object} */ values) =>
    (location.hash = `/vaults/${(await call("POST", "/vaults", values)).id}`);
  const add = button(
    "New vault",
    () => ask("New vault", "Make", create, field("Name", "name", { required: true })),
    "primary",
  );
  return [
    heading("Vaults", add),
    (
      await listing(
        signal,
        "/vaults",
        columns,
        "No vaults yet. Make one to let agents sign in without seeing a password.",
      )
    ).element,
  ];
}

/** @typedef {Schemas["VaultItem"]} Item */

const [NEEDED, HIDDEN] = [{ required: true }, { type: "password", autocomplete: "new-password" }];

/** What each kind is called, and its form. An item is given when it is edited. @type {Record<Item["kind"], [string, (item?: Item) => Content[]]>} */
const KINDS = {
  credential: [
    "login",
    (item) => [
      field("Site", "url", {
        ...NEEDED,
        value: item?.name,
        readonly: Boolean(item),
        placeholder: "example.com",
        hint: "Its values are typed only into this host and its subdomains.",
      }),
      item &&
        h(
          "p",
          { class: "quiet" },
          "What you leave empty stays as it is, unless you give another user name and a password.",
        ),
      field("User name", "username"),
      field("Password", "password", HIDDEN),
      field("TOTP key", "totp_secret", HIDDEN),
    ],
  ],
  card: [
    "card",
    (item) => [
      field("Number", "number", NEEDED),
      field("Expiry", "expiry", { ...NEEDED, placeholder: "MM/YY" }),
      field("CVC", "cvc", { ...NEEDED, ...HIDDEN }),
      field("Name on the card", "name"),
      field("Sites", "sites", {
        value: item?.sites.join(", "),
        hint: "The shop and its payment provider. By default the sites of the logins.",
      }),
    ],
  ],
  secret: [
    "secret",
    (item) => [
      field("Name", "name", { ...NEEDED, value: item?.name, readonly: Boolean(item) }),
      field("Value", "value", { ...NEEDED, ...HIDDEN }),
      field("Sites", "sites", { ...NEEDED, value: item?.sites.join(", ") }),
    ],
  ],
};

/** @param {Visit} visit */
export async function vaultPage({ id, signal }) {
  const path = `/vaults/${id}`;
  const vault = await get(path);
  /** @param {Item["kind"]} kind @param {Item} [item] */
  const edit = (kind, item) =>
    ask(
      `${item ? "Edit" : "Add"} ${KINDS[kind][0]}`,
      "Save",
      ({ sites, ...values }) =>
        call("POST", `${path}/${kind}s`, {
          ...values,
          sites: sites?.split(/[\s,]+/).filter(Boolean),
          replaces: item?.id,
        }).then(refresh),
      KINDS[kind][1](item),
    );
  /** @type {Record<string, (item: Item, refresh: () => Promise<void>) => Content>} */
  const columns = {
    Sites: ({ sites }) => sites.join(", ") || quiet("Those of the logins"),
    Kind: ({ kind }) => KINDS[kind][0],
    Placeholders: ({ fields }) => fields.map((name) => h("div", { class: "mono" }, `{{vault.${name}}}`)),
    Manage: (item, refresh) => [
      button("Edit", () => edit(item.kind, item), "small"),
      " ",
      removal(
        "Delete",
        `Delete this ${KINDS[item.kind][0]}?`,
        `Runs and functions that type its ${item.fields.join(", ")} will fail.`,
        () => call("DELETE", `${path}/items/${item.id}`).then(refresh),
      ),
    ],
  };
  const { element, refresh } = await listing(
    signal,
    `${path}/items`,
    columns,
    "This vault is empty. Add a login, a card or a secret.",
  );
  const adders = /** @type {Item["kind"][]} */ (Object.keys(KINDS)).map((kind) =>
    button(`Add ${KINDS[kind][0]}`, () => edit(kind)),
  );
  return [heading(vault.name, adders), facts({ Id: h("code", {}, id) }), element];
}
