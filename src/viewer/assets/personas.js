// Personas and their inboxes.

import { call, deletionOf, get } from "./api.js";
import { button, facts, folded, h, heading, quiet, when } from "./dom.js";
import { ask, field, removal } from "./forms.js";
import { listing } from "./listing.js";

/** @param {Schemas["Persona"]} persona */
const fullName = (persona) => `${persona.first_name} ${persona.last_name}`;

/** @param {Visit} visit */
export async function personasPage({ signal }) {
  /** @type {Record<string, (persona: Schemas["Persona"], refresh: () => Promise<void>) => Content>} */
  const columns = {
    Name: (persona) => h("a", { href: `#/personas/${persona.id}` }, fullName(persona)),
    Email: ({ email }) => email,
    Phone: ({ phone }) => phone,
    Manage: (persona, refresh) =>
      removal(
        "Delete",
        `Delete ${fullName(persona)} with its passwords and mail?`,
        deletionOf(`/personas/${persona.id}`),
        refresh,
      ),
  };
  const { element, refresh } = await listing(
    signal,
    "/personas",
    columns,
    "No personas yet. Make one to let agents sign up for accounts and read the confirmation.",
  );
  const add = () =>
    ask(
      "New persona",
      "Make",
      (values) => call("POST", "/personas", values).then(refresh),
      field("First name", "first_name", { required: true }),
      field("Last name", "last_name", { required: true }),
      field("Email", "email", { hint: "By default an address of the service's mailbox, if it has one." }),
      field("Phone", "phone"),
    );
  return [heading("Personas", button("New persona", add, "primary")), element];
}

/** @param {Visit} visit */
export async function personaPage({ id, signal }) {
  /** @type {Schemas["Persona"]} */
  const persona = await get(`/personas/${id}`);
  /** @type {Record<string, (message: Schemas["Message"]) => Content>} */
  const columns = {
    Message: ({ subject, text }) => folded(subject || text.slice(0, 80), text),
    From: ({ from }) => from,
    Received: (message) => quiet(when(message.received_at)),
  };
  return [
    heading(fullName(persona), h("a", { class: "button", href: `#/vaults/${persona.vault_id}` }, "Its vault")),
    facts({ Email: persona.email, Phone: persona.phone, Id: h("code", {}, id) }),
    (await listing(signal, `/personas/${id}/messages`, columns, "No mail or texts have come.")).element,
  ];
}
