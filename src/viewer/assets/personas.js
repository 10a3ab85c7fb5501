// Personas and their inboxes.

import { call, deletionOf, get, keepDoing } from "./api.js";
import { button, facts, folded, h, heading, quiet, region, when } from "./dom.js";
import { ask, field, removal } from "./forms.js";
import { listing } from "./listing.js";

/** @param {Schemas["Persona"]} persona */
const fullName = (persona) => `${persona.first_name} ${persona.last_name}`;

/** @param {Schemas["Persona"]} [persona] */
const personaFields = (persona) => [
  field("First name", "first_name", { required: true, value: persona?.first_name }),
  field("Last name", "last_name", { required: true, value: persona?.last_name }),
  field("Email", "email", {
    value: persona?.email ?? "",
    hint: persona ? undefined : "By default an address of the service's mailbox, if it has one.",
  }),
  field("Phone", "phone", { value: persona?.phone ?? "" }),
];

/** Only web addresses become links, and each shows where it leads. @param {string} text @returns {Content} */
function withLinks(text) {
  const link = (/** @type {string} */ href, /** @type {string} */ words) =>
    h("a", { href, target: "_blank", rel: "noopener noreferrer" }, words);
  const parts = text.split(/(\[[^\]\n]*\]\(https?:\/\/\S+\)|https?:\/\/[^\s<>"]*[^\s<>".,;:!?)])/);
  return parts.map((part, index) => {
    const [, words, href] = /^\[(.*?)\]\((\S+)\)$/.exec(part) ?? [];
    if (index % 2 === 0) return part;
    return href ? [link(href, words || href), quiet(` (${URL.parse(href)?.host})`)] : link(part, part);
  });
}

/** @param {Schemas["Message"]} message */
const messageBody = ({ subject, text, plain_text: plain }) =>
  text
    ? h(
        "details",
        {},
        h("summary", {}, subject || text.slice(0, 80)),
        h("p", { class: "written" }, withLinks(text)),
        folded("Its plain part", plain),
      )
    : subject || quiet("An empty message");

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
        "Nobody will be able to sign in to the accounts that it made.",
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
    ask("New persona", "Make", (values) => call("POST", "/personas", values).then(refresh), personaFields());
  return [heading("Personas", button("New persona", add, "primary")), element];
}

/** @param {Visit} visit */
export async function personaPage({ id, signal }) {
  const [path, head] = [`/personas/${id}`, region()];
  /** @param {Schemas["Persona"]} persona */
  const draw = (persona) => {
    const save = (/** @type {object} */ values) =>
      call("PATCH", path, { email: null, phone: null, ...values }).then(draw);
    head.update(persona, () => [
      heading(
        fullName(persona),
        button("Edit", () => ask("Edit", "Save", save, personaFields(persona))),
        h("a", { class: "button", href: `#/vaults/${persona.vault_id}` }, "Its vault"),
      ),
      facts({ Email: persona.email, Phone: persona.phone, Id: h("code", {}, id) }),
    ]);
  };
  draw(await get(path));
  void keepDoing(signal, () => get(path).then(draw));
  /** @type {Record<string, (message: Schemas["Message"]) => Content>} */
  const columns = {
    Message: messageBody,
    From: ({ from }) => from,
    Received: (message) => quiet(when(message.received_at)),
  };
  return [head.element, (await listing(signal, `${path}/messages`, columns, "No mail or texts have come.")).element];
}
