// The form's field for one feature. Text goes in as text nodes alone, so no name is ever markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A name in a right-to-left script must not reorder the words around it.
const isolated = (text) => element("bdi", {}, String(text));

// A list for a category, a flag, or codes that all have words. It also offers a value that the case holds.
function valueControl(feature, id, text) {
  const codes = levelsOf(feature).map(([code]) => code).sort((a, b) => a - b);
  const isAllCodes = feature.range && codes[0] <= feature.range[0] && feature.range[1] <= codes.at(-1) && codes.at(-1) - codes[0] + 1 === codes.length;
  const choices = choicesOf(feature).length || !isAllCodes ? choicesOf(feature) : codes;
  if (choices.length) {
    const texts = new Map([["", "Choose"], ...choices.map((value) => [String(value), showValue(feature, value)])]);
    if (!texts.has(text)) texts.set(text, text);
    return element("select", { id }, ...[...texts].map(([value, shown]) => element("option", { value }, shown)));
  }
  // A phone's keypad for decimals has no minus sign.
  const keypad = feature.kind === "number" && feature.plausible?.[0] >= 0;
  const placeholder = CLOCKS[feature.kind]?.placeholder ?? "";
  return element("input", { id, type: "text", inputMode: keypad ? "decimal" : "text", placeholder, spellcheck: false });
}

function hintFor(model, feature, control) {
  const fee = model.terms.groups.find(({ name }) => name === feature.group)?.fee;
  const group = fee ? `, plus the ${feature.group} fee of ${money(fee)} once a case` : "";
  const price = `Price ${money(feature.price)}${group}.`;
  if (control.tagName === "SELECT") return price;
  const codes = levelsOf(feature).map(([code, words]) => `${code} is ${words}.`);
  return [feature.unit && `In ${feature.unit}.`, price, feature.range && `Usually ${showRange(feature)}.`, ...codes].filter(Boolean).join(" ");
}

// Returns the field's `element`, and `read()`, which gives its entry or else shows what is wrong.
// A field that is `free` takes a value that was in hand from the start. `onDraft` gets every change.
function makeField(model, feature, id, draft, free, onDraft) {
  const control = valueControl(feature, id, draft.text);
  const complaint = element("p", { className: "complaint", id: `${id}-complaint`, role: "alert" });
  control.setAttribute("aria-describedby", `${id}-hint ${id}-complaint`);
  control.value = draft.text;
  const boxes = Object.entries({ unavailable: "Cannot be had", pending: "Pending" }).map(([status, text]) => {
    const box = element("input", { type: "checkbox", value: status, checked: draft.status === status });
    box.setAttribute("aria-label", `${text}: ${labelOf(feature)}`);
    return { box, label: element("label", {}, box, text) };
  });
  const ticked = () => boxes.find(({ box }) => box.checked)?.box.value;
  const tickOnly = (chosen) => {
    for (const { box } of boxes) box.checked &&= box === chosen;
    if (chosen?.checked) control.value = "";
    onDraft({ status: ticked(), text: control.value });
  };
  for (const { box } of boxes) box.onchange = () => tickOnly(box);
  control.oninput = () => tickOnly(null);
  control.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || !control.value) return;
    event.preventDefault(); // Enter goes on from a list too, which it does not by itself
    if (!event.repeat) control.form.requestSubmit();
  };

  function typedEntry() {
    if (ticked()) return { status: ticked() };
    if (!control.value.trim()) throw new Error(`Enter the result${free ? "" : ', or tick "Cannot be had" or "Pending"'}.`);
    // A value that is put back as the case held it has the page's own decimal mark.
    const isUntouched = WITH_VALUES.includes(draft.status) && control.value === draft.text;
    return { status: free ? "known" : "bought", value: readValue(feature, control.value, isUntouched ? "." : model.decimal) };
  }

  function read() {
    let found = null;
    try {
      found = typedEntry();
      complaint.textContent = "";
    } catch (error) {
      complaint.textContent = error.message;
    }
    control.setAttribute("aria-invalid", !found);
    return found;
  }

  const parts = [
    element("label", { htmlFor: id }, feature.question ?? labelOf(feature)),
    element("small", { id: `${id}-hint` }, hintFor(model, feature, control)),
    control,
    element("div", { className: "instead", hidden: free }, ...boxes.map(({ label }) => label)),
    complaint,
  ];
  return { name: feature.name, control, read, element: element("div", { className: "field" }, ...parts) };
}
