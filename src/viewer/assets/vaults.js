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
      removal("Delete", `Delete ${name} and all in it?`, deletionOf(`/vaults/${id}`), refresh),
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

/** @param {Visit} visit */
export async function vaultPage({ id, signal }) {
  const path = `/vaults/${id}`;
  const vault = await get(path);
  /** @type {Record<string, (item: Schemas["VaultItem"], refresh: () => Promise<void>) => Content>} */
  const columns = {
    Sites: ({ sites }) => sites.join(", ") || quiet("Those of the logins"),
    Kind: ({ kind }) => kind,
    Placeholders: ({ fields }) => fields.map((name) => h("div", { class: "mono" }, `{{vault.${name}}}`)),
    Manage: (item, refresh) =>
      removal("Delete", `Delete this ${item.kind}?`, () => call("DELETE", `${path}/items/${item.id}`).then(refresh)),
  };
  const { element, refresh } = await listing(
    signal,
    `${path}/items`,
    columns,
    "This vault is empty. Add a login, a card or a secret.",
  );
  /** @param {string} title @param {string} kind @param {() => Content[]} fields */
  const adder = (title, kind, fields) =>
    button(title, () =>
      ask(
        title,
        "Save",
        ({ sites, ...values }) =>
          call("POST", `${path}/${kind}`, { ...values, sites: sites?.split(/[\s,]+/).filter(Boolean) }).then(refresh),
        fields(),
      ),
    );
  const [needed, hidden] = [{ required: true }, { type: "password", autocomplete: "new-password" }];
  const adders = [
    adder("Add login", "credentials", () => [
      field("Site", "url", {
        ...needed,
        placeholder: "example.com",
        hint: "Its values are typed only into this host and its subdomains.",
      }),
      field("User name", "username"),
      field("Password", "password", hidden),
      field("TOTP key", "totp_secret", hidden),
    ]),
    adder("Add card", "cards", () => [
      field("Number", "number", needed),
      field("Expiry", "expiry", { ...needed, placeholder: "MM/YY" }),
      field("CVC", "cvc", { ...needed, ...hidden }),
      field("Name on the card", "name"),
      field("Sites", "sites", { hint: "The shop and its payment provider. By default the sites of the logins." }),
    ]),
    adder("Add secret", "secrets", () => [
      field("Name", "name", needed),
      field("Value", "value", { ...needed, ...hidden }),
      field("Sites", "sites", needed),
    ]),
  ];
  return [heading(vault.name, adders), facts({ Id: h("code", {}, id) }), element];
}
