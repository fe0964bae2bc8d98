// The form's field for one feature. Text goes in as text nodes alone, so no name is ever markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A name in a right-to-left script must not reorder the words around it.
const isolated = (text) => element("bdi", {}, String(text));

function valueControl(feature, id) {
  const choices = feature.kind === "flag" ? [[0, "0 (no)"], [1, "1 (yes)"]] : feature.categories?.map((each) => [each, each]);
  if (choices) {
    const options = [["", "Choose"], ...choices].map(([value, text]) => element("option", { value }, text));
    return element("select", { id }, ...options);
  }
  // A phone's keypad for decimals has no minus sign.
  const keypad = feature.kind === "number" && feature.plausible?.[0] >= 0;
  const placeholder = feature.kind === "date" ? "YYYY-MM-DD" : "";
  return element("input", { id, type: "text", inputMode: keypad ? "decimal" : "text", placeholder, spellcheck: false });
}

function hintFor(feature, fee) {
  const usual = feature.range && feature.kind !== "flag" ? ` Usually ${showRange(feature)}.` : "";
  const group = fee ? `, plus the ${feature.group} fee of ${money(fee)} once a case` : "";
  return `Price ${money(feature.price)}${group}.${usual}`;
}

// Returns the field's `element`, and `read()`, which gives its entry or else shows what is wrong.
// A field that is `free` takes a value that was in hand from the start.
function makeField(feature, fee, id, entry, free) {
  const control = valueControl(feature, id);
  const complaint = element("p", { className: "complaint", id: `${id}-complaint`, role: "alert" });
  control.setAttribute("aria-describedby", `${id}-hint ${id}-complaint`);
  control.value = entry?.value ?? "";
  const boxes = Object.entries({ unavailable: "Cannot be had", pending: "Pending" }).map(([status, text]) => {
    const box = element("input", { type: "checkbox", value: status, checked: entry?.status === status });
    box.setAttribute("aria-label", `${text}: ${feature.name}`);
    return { box, label: element("label", {}, box, text) };
  });
  const tickOnly = (chosen) => {
    for (const { box } of boxes) box.checked &&= box === chosen;
    if (chosen?.checked) control.value = "";
  };
  for (const { box } of boxes) box.onchange = () => tickOnly(box);
  control.oninput = () => tickOnly(null);
  control.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || !control.value) return;
    event.preventDefault(); // Enter goes on from a list too, which it does not by itself
    control.form.requestSubmit();
  };

  function typedEntry() {
    const ticked = boxes.find(({ box }) => box.checked);
    if (ticked) return { status: ticked.box.value };
    if (!control.value.trim()) throw new Error(`Enter the result${free ? "" : ', or tick "Cannot be had" or "Pending"'}.`);
    return { status: free ? "known" : "bought", value: readValue(feature, control.value) };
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
    element("label", { htmlFor: id }, feature.name),
    element("small", { id: `${id}-hint` }, hintFor(feature, fee)),
    control,
    element("div", { className: "instead", hidden: free }, ...boxes.map(({ label }) => label)),
    complaint,
  ];
  return { name: feature.name, control, read, element: element("div", { className: "field" }, ...parts) };
}
