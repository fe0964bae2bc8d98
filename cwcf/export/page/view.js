// What the page shows for a case and its step. `step` is null while it is being worked out.

const DOUBLE_TAP = { milliseconds: 400, pixels: 40 };

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
  if (text) byId("problem").scrollIntoView({ block: "nearest" });
}

function showModel(model) {
  const isNamed = model.name && model.name !== document.title;
  byId("about").replaceChildren(...(isNamed ? [isolated(model.name), ". "] : []), model.about);
  const notes = [...model.promises, "Percentages are the model's estimates. Nothing that you enter is stored, unless you save it."];
  byId("notes").replaceChildren(...notes.map((text) => element("p", {}, text)));
}

function showStanding(model, step) {
  const { budget } = model.terms;
  const limit = budget === null || step?.audited ? "" : ` of a budget of ${money(budget)}`;
  const ordered = step?.pending.length ? ` Ordered and still out: ${money(step.ordered)}.` : "";
  const waits = step && model.features.some((feature) => feature.delayed) ? ` Waits: ${step.waits}.` : "";
  byId("bill").replaceChildren("Spent: ", element("b", { id: "spent" }, step ? money(step.spent) : "…"), `${limit}.${ordered}${waits}`);
  const notices = [...(step?.audited ? ["This case was drawn for an audit, so it gets every test."] : []), ...(step?.warnings ?? [])];
  byId("warnings").replaceChildren(...notices.map((text) => element("p", { className: "notice" }, text)));
  byId("why").hidden = !step?.reason;
  byId("reason").replaceChildren(...(step?.reason ? step.reason.split("\n") : []).map((line) => element("li", {}, line)));
}

// The form's heading, and the sentence below it.
function headingOf({ aside }, step, features) {
  const label = (name) => isolated(labelOf(features.get(name)));
  if (aside?.known) return [["Known already: ", label(aside.name)], "It adds nothing to the bill."];
  if (aside) return [["Correct ", label(aside.name)], "The other entries stand, and stay on the bill."];
  if (!step) return [["Waiting for the service"], "Your entries are here, and you can save the case."];
  if (step.label !== null) {
    // An answer such as "refer" has no chance, and the estimate does not cover values that got a warning.
    const hasChance = step.reason && Object.hasOwn(step.proba, step.label) && !step.warnings.length;
    const chance = hasChance ? `Estimated to be right in ${percent(step.proba[step.label])} of such cases. ` : "";
    return [["Answer: ", isolated(showAnswer(step.label))], `${chance}No further test is called for.`];
  }
  if (!step.next.length) return [["Waiting for results"], "Enter them as they come, or save the case and open it later."];
  const delayed = step.next.some((name) => features.get(name).delayed);
  const what = step.next.length > 1 ? `${step.next.length} tests together` : label(step.next[0]);
  const later = delayed ? ' Results come later: until then, tick "Pending" and save the case.' : "";
  return [[delayed ? "Order " : "Get ", what], `Adds ${money(step.price)} to the bill.${later}`];
}

function entryLine(feature, entry, isSetAside, correct) {
  const statuses = { unavailable: "cannot be had", pending: "pending" };
  const said = statuses[entry.status] ?? isolated(showValue(feature, entry.value));
  const remark = { known: " (known, free)", pending: ` (ordered, price ${money(feature.price)})` }[entry.status] ?? "";
  const aside = isSetAside ? [element("small", {}, "Set aside: it no longer applies, and the answer does not use it.")] : [];
  const button = element("button", { type: "button", onclick: correct }, "Correct");
  button.setAttribute("aria-label", `Correct ${labelOf(feature)}`);
  const text = element("span", {}, isolated(labelOf(feature)), ": ", element("b", {}, said), remark, ...aside);
  return element("li", { className: isSetAside ? "aside" : "" }, text, button);
}

// `correct` takes a feature's name.
function showEntries({ entries }, step, features, correct) {
  const line = ([name, entry]) => entryLine(features.get(name), entry, step?.set_aside.includes(name), () => correct(name));
  byId("so-far").hidden = !entries.size;
  byId("entries").replaceChildren(...[...entries].map(line));
  const open = [...features.values()].filter(({ name }) => !entries.has(name));
  byId("known-name").replaceChildren(...open.map((feature) => element("option", { value: feature.name }, labelOf(feature))));
  byId("in-hand").hidden = !open.length;
}

function showForm(now, step, features, fields) {
  const [heading, lead] = headingOf(now, step, features);
  byId("heading").replaceChildren(...heading);
  byId("price").textContent = lead;
  byId("fields").replaceChildren(...fields.map((field) => field.element));
  byId("step").classList.toggle("answered", Boolean(step) && !fields.length);
  byId("step").ariaBusy = !step;
  byId("submit").hidden = !fields.length;
  byId("retry").hidden = Boolean(step || now.aside);
  byId("remove").hidden = !now.aside || now.aside.known;
  byId("cancel").hidden = !now.aside;
  byId("back").hidden = Boolean(now.aside) || !now.before;
  if (document.activeElement === byId("name")) return;
  (fields[0]?.control ?? byId("heading")).focus({ preventScroll: true });
  scrollTo(0, 0);
}

// The second half of a double tap on a button would land on whatever the first half put there.
function ignoreDoubleTaps() {
  let first = null;
  const guard = (event) => {
    if (!event.detail) return; // a key was pressed
    const isNear = first && Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < DOUBLE_TAP.pixels;
    if (isNear && (event.detail > 1 || event.timeStamp - first.timeStamp < DOUBLE_TAP.milliseconds)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === "click") first = event.target.closest("button") ? event : null;
  };
  for (const type of ["mousedown", "click"]) addEventListener(type, guard, true);
  addEventListener("input", () => (first = null), true);
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
