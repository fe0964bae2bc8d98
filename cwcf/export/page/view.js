// What the page shows for a case and its step. `step` is null while it is being worked out.

const DOUBLE_TAP = { milliseconds: 400, pixels: 40 };
const REASONS_IN_VIEW = 8; // lines; the rest fold away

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

// Names the group fees that `names` add to the bill, given that the features with these statuses
// are paid.
function withFees(model, { entries }, names, statuses) {
  const isBilled = (feature, status) => statuses.includes(status) || (status === "unavailable" && feature.billed_if_unavailable);
  const paid = model.features.filter((feature) => isBilled(feature, entries.get(feature.name)?.status)).map(({ group }) => group);
  const due = model.features.filter(({ name }) => names.includes(name)).map(({ group }) => group);
  const fees = model.terms.groups.filter(({ name, fee }) => fee && due.includes(name) && !paid.includes(name));
  return fees.length ? `, with ${listed(fees.map(({ name, fee }) => `the ${name} fee of ${money(fee)}`), "and")}` : "";
}

function showStanding(model, now, step) {
  const { budget, max_waits: cap } = step?.audited ? { budget: null, max_waits: null } : model.terms;
  const parts = [
    budget === null ? "." : ` of a budget of ${money(budget)}.`,
    step?.pending.length && ` Ordered and still out: ${money(step.ordered)}${withFees(model, now, step.pending, ["bought"])}.`,
    step && model.features.some((feature) => feature.delayed) && ` Waits: ${step.waits}${cap === null ? "" : ` of at most ${cap}`}.`,
  ];
  byId("bill").replaceChildren("Spent: ", element("b", { id: "spent" }, step ? money(step.spent) : "…"), ...parts.filter(Boolean));
  const notices = [...(step?.audited ? ["This case was drawn for an audit, so it gets every test."] : []), ...(step?.warnings ?? [])];
  byId("warnings").replaceChildren(...notices.map((text) => element("p", { className: "notice" }, text)));
  showReasons(step?.reason ? step.reason.split("\n") : []);
}

function showReasons(lines) {
  const items = lines.map((line) => element("li", {}, line));
  const folded = items.splice(items.length > REASONS_IN_VIEW + 1 ? REASONS_IN_VIEW : items.length);
  byId("why").hidden = !lines.length;
  byId("reason").replaceChildren(...items);
  byId("more").hidden = !folded.length;
  byId("more").querySelector("summary").textContent = `${folded.length} more lines`;
  byId("more").querySelector("ul").replaceChildren(...folded);
}

// The form's heading, and the sentence below it.
function headingOf(model, now, step, features) {
  const { aside } = now;
  const label = (name) => isolated(labelOf(features.get(name)));
  if (aside?.known) return [["Known already: ", label(aside.name)], "It adds nothing to the bill."];
  if (aside) return [["Correct ", label(aside.name)], "The other entries stand, and stay on the bill."];
  if (!step) return [["Waiting for the service"], "Your entries are here, and you can save the case."];
  if (step.label !== null && model.score) {
    const interval = step.estimate.low < step.estimate.high ? `${intervalInWords(step.estimate, model.score)}. ` : "";
    return [["Estimate: ", isolated(showScore(step.label, model.score))], `${interval}${step.why_it_stops}`];
  }
  if (step.label !== null) {
    // We show no probability for an answer such as "refer", nor after a warning, when it may not
    // hold.
    const hasChance = step.reason && Object.hasOwn(step.proba, step.label) && !step.warnings.length;
    const chance = hasChance ? `Estimated to be right in ${percent(step.proba[step.label])} of such cases. ` : "";
    return [["Answer: ", isolated(showAnswer(step.label))], `${chance}${step.why_it_stops}`];
  }
  if (!step.next.length) return [["Waiting for results"], "Enter them as they come, or save the case and open it later."];
  const delayed = step.next.some((name) => features.get(name).delayed);
  const what = step.next.length > 1 ? `${step.next.length} tests together` : label(step.next[0]);
  const later = delayed ? ' Results come later: until then, tick "Pending" and save the case.' : "";
  return [[delayed ? "Order " : "Get ", what], `Adds ${money(step.price)} to the bill${withFees(model, now, step.next, ["bought", "pending"])}.${later}`];
}

const buttonFor = (feature, verb, onclick) => element("button", { type: "button", ariaLabel: `${verb} ${labelOf(feature)}`, onclick }, verb);

function entryLine(feature, entry, isSetAside, correct) {
  const statuses = { unavailable: "cannot be had", pending: "pending" };
  const said = statuses[entry.status] ?? isolated(showValue(feature, entry.value));
  const price = `price ${money(feature.price)}`;
  const unavailable = feature.billed_if_unavailable ? ` (billed anyway, ${price})` : "";
  const remark = { known: " (known, free)", pending: ` (ordered, ${price})`, unavailable }[entry.status] ?? "";
  const effect = entry.status === "pending" ? "the case does not wait for it" : "the answer does not use it";
  const aside = isSetAside ? [element("small", {}, `Set aside: it does not apply now, and ${effect}.`)] : [];
  const button = buttonFor(feature, "Correct", correct);
  const text = element("span", {}, isolated(labelOf(feature)), ": ", element("b", {}, said), remark, ...aside);
  return element("li", { className: isSetAside ? "aside" : "" }, text, button);
}

// Lists the case's entries. `correct` is called with the name of a feature that the user wants to
// change.
function showEntries({ entries }, step, features, correct) {
  const line = ([name, entry]) => entryLine(features.get(name), entry, step?.set_aside.includes(name), () => correct(name));
  byId("so-far").hidden = !entries.size;
  byId("entries").replaceChildren(...[...entries].map(line));
  const open = [...features.values()].filter(({ name }) => !entries.has(name));
  byId("known-name").replaceChildren(...open.map((feature) => element("option", { value: feature.name }, labelOf(feature))));
  byId("in-hand").hidden = !open.length;
}

// Lists the `drafts` that are in no open field; they are null while that is not known. A correction
// or a known value can be resumed. Any other comes back in its field if its test is asked for
// again.
function showDrafts({ entries }, drafts, features, turnTo, discard) {
  const line = ([name, { text, ticked, known }]) => {
    const feature = features.get(name);
    const value = choicesOf(feature).find((choice) => String(choice) === text);
    const said = [value === undefined ? text : showValue(feature, value), TICKS[ticked]?.toLowerCase()].filter(Boolean).join(", ") || "blank";
    const resume = known || entries.has(name) ? [buttonFor(feature, "Resume", () => turnTo({ name, known: !entries.has(name) }))] : [];
    const words = element("span", {}, isolated(labelOf(feature)), ": ", element("b", {}, isolated(said)));
    return element("li", {}, words, ...resume, buttonFor(feature, "Discard", () => discard(name)));
  };
  byId("typed").hidden = !drafts?.size;
  byId("drafts").replaceChildren(...[...(drafts ?? [])].map(line));
}

function showForm(model, now, step, features, fields) {
  const [heading, lead] = headingOf(model, now, step, features);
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
  fields[0]?.control.select?.(); // so that typing replaces a value, and does not add to it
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
