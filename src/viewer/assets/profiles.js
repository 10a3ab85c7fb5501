// Saved logins.

import { call, deletionOf, urlOf } from "./api.js";
import { button, h, heading, quiet, when } from "./dom.js";
import { ask, field, removal } from "./forms.js";
import { listing } from "./listing.js";

/** @param {Visit} visit */
export async function profilesPage({ signal }) {
  /** @type {Record<string, (profile: Schemas["Profile"], refresh: () => Promise<void>) => Content>} */
  const columns = {
    Name: ({ name }) => name,
    Id: ({ id }) => h("code", {}, id),
    Saved: (profile) => quiet(when(profile.saved_at)),
    Export: ({ id }) =>
      h("a", { href: urlOf(`/profiles/${id}/state`), download: "storage-state.json" }, "Storage state"),
    Manage: ({ id, name }, refresh) => removal("Delete", `Delete ${name}?`, deletionOf(`/profiles/${id}`), refresh),
  };
  const whenEmpty = [
    "No profiles yet. Sign in to a site in ",
    h("a", { href: "#/sessions" }, "a session"),
    " and save it, or import cookies.",
  ];
  const { element, refresh } = await listing(signal, "/profiles", columns, whenEmpty);
  const add = () =>
    ask(
      "Import a profile",
      "Import",
      async ({ name, file }) => call("POST", "/profiles", { name, storage_state: await file.text() }).then(refresh),
      field("Name", "name", { required: true }),
      field("File", "file", {
        type: "file",
        required: true,
        hint: "Playwright's storage state, an extension's cookie export, or a cookies.txt.",
      }),
    );
  return [heading("Profiles", button("Import", add, "primary")), element];
}
