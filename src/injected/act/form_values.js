// What a page's forms hold, so that an approver can be shown what a request changes.

const [MOST_FORMS, MOST_CONTROLS, LONGEST_VALUE] = [100, 2000, 20_000];

/** A box that is not ticked has no value. @param {Element} control @returns {[string, string | null][]} */
function entriesOf(control) {
  const isField = control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement;
  if (!(isField || control instanceof HTMLSelectElement) || control.matches(":disabled")) return [];
  const name = control.name || (control.form ? "" : control.id);
  if (!name || /^(submit|button|image|reset|password)$/.test(control.type)) return [];
  if (control instanceof HTMLSelectElement) {
    const chosen = [...control.selectedOptions].map((option) => option.value);
    return chosen.length ? chosen.map((value) => [name, value]) : [[name, null]];
  }
  const isOff = control instanceof HTMLInputElement && /^(checkbox|radio)$/.test(control.type) && !control.checked;
  return [[name, isOff ? null : control.value.slice(0, LONGEST_VALUE)]];
}

/** The controls of each form, and those of none as one more. */
export function formValues() {
  const controls = [...document.querySelectorAll("input, select, textarea")].slice(0, MOST_CONTROLS);
  const forms = Map.groupBy(controls, (control) => /** @type {HTMLInputElement} */ (control).form);
  return [...forms.values()].slice(0, MOST_FORMS).map((form) => form.flatMap(entriesOf));
}
