// The form's field for one feature. Text goes in as text nodes alone, so no name is ever markup.

const TICKS = { unavailable: "Cannot be had", pending: "Pending" };

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A name in a right-to-left script must not reorder the words around it.
const isolated = (text) => element("bdi", {}, String(text));

// Makes the input: a drop-down list for a category, a flag, or codes that all have words. The list
// also offers the case's own value.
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
  const price = `Price ${money(feature.price)}${group}${feature.billed_if_unavailable ? ", even if it gives no result" : ""}.`;
  if (control.tagName === "SELECT") return price;
  const codes = levelsOf(feature).map(([code, words]) => `${code} is ${words}.`);
  return [feature.unit && `In ${feature.unit}.`, price, feature.range && `Usually ${showRange(feature)}.`, ...codes].filter(Boolean).join(" ");
}

// A phone's keypad for decimals has no < or >, so buttons put one before the number, or take it away.
function signButtons(feature, control) {
  const button = (sign, words) => {
    const onclick = () => {
      control.value = `${control.value.startsWith(sign) ? "" : sign}${control.value.replace(/^\s*([<>]=?|[≤≥])/, "")}`;
      control.focus();
      control.setSelectionRange(control.value.length, control.value.length);
      control.dispatchEvent(new Event("input", { bubbles: true }));
    };
    // A keyboard has these keys already, so Tab skips the buttons.
    return element("button", { type: "button", tabIndex: -1, ariaLabel: `${words}: ${labelOf(feature)}`, onclick }, sign);
  };
  return control.inputMode === "decimal" ? [button("<", "Less than"), button(">", "More than")] : [];
}

// Returns the field's `element`, `complain(text)`, and `read()`, which gives its entry or else complains.
//   entry    what the case holds for the feature, if anything
//   draft    what the field starts with
//   free     it takes a value that was in hand from the start
//   onDraft  gets every change
//   check    throws if the case cannot take an entry
function makeField(model, feature, id, { entry, draft, free, onDraft, check }) {
  const control = valueControl(feature, id, draft.text);
  const complaint = element("p", { className: "complaint", id: `${id}-complaint`, role: "alert" });
  control.setAttribute("aria-describedby", `${id}-hint ${id}-complaint`);
  control.value = draft.text;
  const statuses = free ? [] : isStake(model, feature) ? ["pending"] : NAMES_ONLY;
  const boxes = statuses.map((status) => {
    const box = element("input", { type: "checkbox", value: status, checked: draft.ticked === status });
    box.setAttribute("aria-label", `${TICKS[status]}: ${labelOf(feature)}`);
    return box;
  });
  const ticked = () => boxes.find((box) => box.checked)?.value ?? null;
  // A tick overrules what was typed, and does not erase it.
  const showTick = () => control.classList.toggle("overruled", Boolean(ticked() && control.value));
  const tickOnly = (chosen) => {
    for (const box of boxes) box.checked &&= box === chosen;
    showTick();
    onDraft({ text: control.value, ticked: ticked() });
  };
  showTick();
  for (const box of boxes) box.onchange = () => tickOnly(box);
  control.oninput = () => tickOnly(null);
  control.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || !control.value) return;
    event.preventDefault(); // a drop-down list does not submit its form on Enter by itself
    if (!event.repeat) control.form.requestSubmit();
  };

  function typedEntry() {
    if (ticked()) return { status: ticked() };
    const instead = listed(statuses.map((status) => `"${TICKS[status]}"`), "or");
    if (!control.value.trim()) throw new Error(`Enter the result${instead && `, or tick ${instead}`}.`);
    // An untouched value was written by the page, so it has the page's decimal mark and not the
    // user's.
    const isUntouched = control.value === draftOf(entry).text;
    const value = readValue(feature, control.value, isUntouched ? "." : model.decimal);
    if (!meansMissing(model, value)) return { status: free ? "known" : "bought", value };
    if (free) throw new Error(`${value} is the code for a missing value. Enter the value itself, if it is known.`);
    return { status: "unavailable" };
  }

  function complain(text) {
    complaint.textContent = text;
    control.setAttribute("aria-invalid", Boolean(text));
  }

  function read() {
    try {
      const found = typedEntry();
      checkStake(model, feature, found);
      check(found);
      complain("");
      return found;
    } catch (error) {
      complain(error.message);
      return null;
    }
  }

  const parts = [
    element("label", { htmlFor: id }, feature.question ?? labelOf(feature)),
    element("small", { id: `${id}-hint` }, hintFor(model, feature, control)),
    element("div", { className: "typed" }, ...(isStake(model, feature) ? [] : signButtons(feature, control)), control),
    complaint,
    element("div", { className: "instead" }, ...boxes.map((box) => element("label", {}, box, TICKS[box.value]))),
  ];
  return { name: feature.name, control, read, complain, element: element("div", { className: "field" }, ...parts) };
}
