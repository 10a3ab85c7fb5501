// Saved logins.

import { call, deletionOf, get, keepDoing, urlOf } from "./api.js";
import { button, card, facts, h, heading, quiet, region, when } from "./dom.js";
import { ask, field, removal } from "./forms.js";
import { listing } from "./listing.js";

/** @param {Visit} visit */
export async function profilesPage({ signal }) {
  /** @type {Record<string, (profile: Schemas["Profile"], refresh: () => Promise<void>) => Content>} */
  const columns = {
    Name: ({ id, name }) => h("a", { href: `#/profiles/${id}` }, name),
    Id: ({ id }) => h("code", {}, id),
    Saved: (profile) => quiet(when(profile.saved_at)),
    Export: ({ id }) =>
      h("a", { href: urlOf(`/profiles/${id}/state`), download: "storage-state.json" }, "Storage state"),
    Manage: ({ id, name }, refresh) =>
      removal(
        "Delete",
        `Delete ${name}?`,
        "Its logins are lost, and runs that name it will fail.",
        deletionOf(`/profiles/${id}`),
        refresh,
      ),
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

/** @param {Visit} visit */
export async function profilePage({ id, signal }) {
  const body = region();
  const refresh = async () => {
    /** @type {Schemas["ProfileWithSites"]} */
    const { name, saved_at: saved, sites } = await get(`/profiles/${id}`);
    const list = h(
      "ul",
      { class: "plain" },
      sites.map((site) => h("li", {}, site)),
    );
    body.update(saved, () => [
      heading(name),
      facts({ Saved: when(saved), Id: h("code", {}, id) }),
      card("Sites", sites.length ? list : quiet("It has no cookies or storage yet.")),
    ]);
  };
  await refresh();
  void keepDoing(signal, refresh);
  return body.element;
}
