// Walks one case. `model` is what GET /api/model gives, and `next` answers as POST /api/next does.

function showProblem(text) {
  byId("problem").textContent = text;
  byId("problem").hidden = !text;
  if (text) byId("problem").scrollIntoView({ block: "nearest" });
}

function showStanding(model, step) {
  const { budget } = model.terms;
  const waits = model.features.some((each) => each.delayed) ? `. Waits: ${step.waits}` : "";
  const limit = budget === null ? "" : ` of a budget of ${money(budget)}`;
  byId("bill").replaceChildren("Spent: ", element("b", { id: "spent" }, money(step.spent)), `${limit}${waits}.`);
  byId("warnings").replaceChildren(...step.warnings.map((text) => element("p", { className: "notice" }, text)));
  byId("reason").replaceChildren(...step.reason.split("\n").map((line) => element("li", {}, line)));
}

function headingOf(step, features) {
  if (step.label !== null) {
    // An answer such as "refer" has no chance, and the estimate does not cover values far out of range.
    const hasChance = Object.hasOwn(step.proba, step.label) && !step.warnings.length;
    const chance = hasChance ? `Estimated to be right in ${percent(step.proba[step.label])} of such cases. ` : "";
    return [["Answer: ", isolated(step.label)], `${chance}No further test is called for.`];
  }
  if (!step.next.length) return [["Waiting for results"], "Enter them as they come, or save the case and open it later."];
  const delayed = step.next.some((name) => features.get(name).delayed);
  const what = step.next.length > 1 ? `${step.next.length} tests together` : isolated(step.next[0]);
  const later = delayed ? " Results come later: until then, tick \"Pending\" and save the case." : "";
  return [[delayed ? "Order " : "Get ", what], `Adds ${money(step.price)} to the bill.${later}`];
}

function entryLine(name, entry, correct) {
  const said = { unavailable: "cannot be had", pending: "pending" }[entry.status] ?? isolated(entry.value);
  const button = element("button", { type: "button", onclick: correct }, "Correct");
  button.setAttribute("aria-label", `Correct ${name}`);
  const free = entry.status === "known" ? " (known, free)" : "";
  return element("li", {}, element("span", {}, isolated(name), ": ", element("b", {}, said), free), button);
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function walk(model, next) {
  const features = new Map(model.features.map((each) => [each.name, each]));
  const fees = new Map(model.terms.groups.map(({ name, fee }) => [name, fee]));
  const trail = []; // each {entries, step} so far; the last is on show
  const now = () => trail.at(-1);
  let fields = [];
  let busy = false;
  let saved = null;

  // `aside` is empty for the step itself, and else "correct" or "known".
  function showForm(heading, lead, names, aside = "") {
    const answered = !aside && now().step.label !== null;
    fields = names.map((name, at) => {
      const [feature, entry] = [features.get(name), now().entries.get(name)];
      return makeField(feature, fees.get(feature.group), `field-${at}`, entry, aside === "known" || entry?.status === "known");
    });
    byId("heading").replaceChildren(...heading);
    byId("price").textContent = lead;
    byId("fields").replaceChildren(...fields.map((each) => each.element));
    byId("step").classList.toggle("answered", answered);
    byId("submit").hidden = answered;
    byId("remove").hidden = aside !== "correct";
    byId("cancel").hidden = !aside;
    byId("back").hidden = Boolean(aside) || trail.length < 2;
    (fields[0]?.control ?? byId("heading")).focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  function show() {
    const { entries, step } = now();
    const correct = (name) => () =>
      showForm(["Correct ", isolated(name)], "The other entries stand, and stay on the bill.", [name], "correct");
    byId("case").hidden = false;
    byId("so-far").hidden = !entries.size;
    byId("entries").replaceChildren(...[...entries].map(([name, entry]) => entryLine(name, entry, correct(name))));
    const open = [...features.keys()].filter((name) => !entries.has(name));
    byId("known-name").replaceChildren(...open.map((value) => element("option", { value }, value)));
    byId("in-hand").hidden = !open.length;
    showStanding(model, step);
    showForm(...headingOf(step, features), [...step.next, ...step.pending]);
  }

  // If the step cannot be had, the case and what was typed stay as they are.
  async function goTo(entries) {
    if (busy) return false;
    byId("case").ariaBusy = busy = true;
    try {
      trail.push({ entries, step: await next(toRequest(entries)) });
      showProblem("");
      show();
      return true;
    } catch (error) {
      showProblem(error.message);
      return false;
    } finally {
      byId("case").ariaBusy = busy = false;
    }
  }

  // The case with the form's entries, or null if one of them cannot be read.
  function withTyped(some) {
    const read = some.map((field) => [field.name, field.read()]);
    some[read.findIndex(([, entry]) => !entry)]?.control.focus();
    return read.every(([, entry]) => entry) ? new Map([...now().entries, ...read]) : null;
  }

  byId("step").onsubmit = (event) => {
    event.preventDefault();
    const entries = fields.length && withTyped(fields);
    if (entries) goTo(entries);
  };
  byId("remove").onclick = () => goTo(new Map([...now().entries].filter(([name]) => name !== fields[0].name)));
  byId("add-known").onclick = () => {
    const name = byId("known-name").value;
    showForm(["Known already: ", isolated(name)], "It adds nothing to the bill.", [name], "known");
  };
  byId("cancel").onclick = show;
  byId("back").onclick = () => {
    trail.pop();
    show();
  };
  byId("new").onclick = () => goTo(new Map()); // Back undoes it
  byId("save").onclick = async () => {
    const begun = fields.filter((each) => each.control.value || each.element.querySelector(":checked[type]"));
    const entries = withTyped(begun);
    if (!entries) return;
    if (begun.length) await goTo(entries);
    download("case.json", `${JSON.stringify(toRequest((saved = entries)), null, 1)}\n`);
  };
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    const [file] = target.files;
    try {
      const request = await new Response(file).json().catch(() => null);
      await goTo((saved = fromRequest(request, features)));
    } catch (error) {
      showProblem(`${file.name} cannot be opened. ${error.message}`);
    }
    target.value = "";
  };
  window.onbeforeunload = (event) => {
    if (now()?.entries.size && now().step.label === null && now().entries !== saved) event.preventDefault();
  };
  const notes = [...model.promises, "Percentages are the model's estimates. Nothing that you enter is stored, unless you save it."];
  byId("notes").replaceChildren(...notes.map((text) => element("p", {}, text)));
  await goTo(new Map());
}
