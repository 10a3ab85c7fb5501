// The project's API keys and its webhook secret.

import { call, get } from "./api.js";
import { badge, button, code, copy, facts, h, heading, quiet, region, when } from "./dom.js";
import { ask, field, removal } from "./forms.js";
import { listing } from "./listing.js";

/** @param {Visit} visit */
export async function keysPage({ signal }) {
  /** @type {Schemas["Project"]} */
  const project = await get("/project");
  /** @type {Record<string, (key: Schemas["ApiKey"], refresh: () => Promise<void>) => Content>} */
  const columns = {
    Name: ({ name }) => name,
    Key: ({ hint }) => h("code", {}, `…${hint}`),
    Made: (key) => quiet(when(key.created_at)),
    Manage: ({ id, name, revoked_at: revoked, from_settings: isSet }, refresh) => {
      if (revoked || id === project.key_id) return revoked ? badge("revoked") : badge("active", "in use here");
      const breaks = `Programs that use it will be refused, and the links and the inbound mail URL that were made with it will stop working.${isSet ? " It is the service's ERRAND_API_KEY." : ""}`;
      return removal("Revoke", `Revoke ${name}?`, breaks, () => call("DELETE", `/keys/${id}`).then(refresh));
    },
  };
  const [{ element, refresh }, issued] = [await listing(signal, "/keys", columns, null), region()];
  /** @param {object} values */
  const create = async (values) => {
    const { key } = await call("POST", "/keys", values);
    issued.update(key, () =>
      h(
        "div",
        { class: "callout warn stack tight", role: "alert" },
        "Copy this key now. It is not shown again.",
        code(key),
        h(
          "div",
          {},
          button("Copy key", () => copy(key)),
        ),
      ),
    );
    await refresh();
  };
  const add = button(
    "New key",
    () => ask("New key", "Make", create, field("What it is for", "name", { required: true })),
    "primary",
  );
  const secrets = [
    button("Copy webhook secret", () => copy(project.webhook_secret)),
    button("Copy inbound mail URL", () => copy(project.inbound_url)),
  ];
  return [heading("Keys", secrets, add), facts({ Project: project.name }), issued.element, element];
}
