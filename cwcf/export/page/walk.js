// Walks one case. `model` is what GET /api/model gives, and `next` answers as POST /api/next does.
// Every action turns the case into another at once, so no action has to wait for the service.

// Returns a name for a new case: the local time, and a few letters to tell apart the cases of one
// minute.
function freshName() {
  const local = new Date(Date.now() - 60000 * new Date().getTimezoneOffset()).toJSON();
  return `${local.slice(0, 10)} ${local.slice(11, 13)}h${local.slice(14, 16)} ${Math.random().toString(36).slice(2, 6)}`;
}

function walk(model, next) {
  const features = new Map(model.features.map((feature) => [feature.name, feature]));
  let now; // the case
  let step; // what `next` said of it, or null
  let kept; // the case as it was begun, opened or last saved
  let savedAs = ""; // the name of that file, if it was saved
  let latestCall;
  let fields = [];

  const content = (some) => JSON.stringify([some.name, [...some.entries], [...some.drafts]]);
  const isUnsaved = () => content(now) !== content(kept);
  const mayLeave = () => !isUnsaved() || confirm(`The case "${now.name}" has entries that are not saved. Discard them?`);

  function edit(changed) {
    now = changed;
    byId("saved").textContent = savedAs && !isUnsaved() ? `Saved as ${savedAs}, among your downloads.` : "";
  }

  // Changing a test from "cannot be had" to pending is a new order, which the limits may forbid.
  function checkOrder(name, { status }) {
    if (status !== "pending" || now.entries.get(name)?.status !== "unavailable") return;
    if (!step) throw new Error("A new order must be checked against the limits. Wait until the service answers.");
    if (Object.hasOwn(step.cannot_order, name)) throw new Error(`${step.cannot_order[name]} If its result has come, enter that.`);
  }

  function fieldFor(name, at) {
    const entry = now.entries.get(name);
    return makeField(model, features.get(name), `field-${at}`, {
      entry,
      draft: now.drafts.get(name) ?? draftOf(entry),
      free: Boolean(now.aside?.known) || entry?.status === "known",
      onDraft: (typed) => edit(withDraft(now, name, typed)),
      check: (typed) => checkOrder(name, typed),
    });
  }

  // Redraws the page. With `sameFields` the fields are kept, so that a late answer does not disturb
  // typing.
  function show(sameFields = false) {
    const names = now.aside ? [now.aside.name] : step ? [...step.next, ...step.pending] : [];
    edit(now);
    byId("case").hidden = false;
    if (byId("name").value !== now.name) byId("name").value = now.name;
    showStanding(model, now, step);
    showEntries(now, step, features, (name) => turnTo({ name, known: false }));
    showDrafts(now, step && without(now.drafts, names), features, turnTo, discard);
    if (sameFields) return;
    fields = names.map(fieldFor);
    showForm(model, now, step, features, fields);
  }

  function turnTo(aside) {
    now = withAside(now, aside);
    show();
  }

  function discard(name) {
    now = withoutDraft(now, name);
    show(true);
  }

  // Moves to the case `changed`, and asks for its next step. Answers to earlier calls are ignored.
  async function goTo(changed) {
    const call = (latestCall = Symbol());
    [now, step] = [changed, null];
    showProblem("");
    show();
    try {
      const found = await next(toRequest(now, model));
      if (call !== latestCall) return;
      [now, step] = [{ ...now, rounds: found.rounds, waited: found.waited }, found];
      show(Boolean(now.aside));
    } catch (error) {
      if (call !== latestCall) return;
      if (!now.entries.has(error.feature)) return showProblem(error.message);
      turnTo({ name: error.feature, known: false });
      fields[0].complain(error.message);
    }
  }

  function begin(opened) {
    [kept, savedAs] = [opened, ""];
    goTo(opened);
  }

  // [name, entry] for each of these fields. The entry is null if the field shows a complaint instead.
  const readAll = (some) => some.map((field) => [field.name, field.read()]);

  function submit() {
    const read = readAll(fields);
    if (read.every(([, entry]) => entry)) return read.length && goTo(withEntries(now, new Map(read)));
    fields[read.findIndex(([, entry]) => !entry)].control.focus();
  }

  // What the open fields hold is entered, if it can be read. All else that was typed is saved as drafts.
  function save() {
    const read = readAll(fields.filter(({ name }) => now.drafts.has(name))).filter(([, entry]) => entry);
    kept = read.length ? withEntries(now, new Map(read)) : now;
    savedAs = `case ${kept.name.replace(/[\\/:*?"<>|\p{C}]/gu, "_").trim()}.json`;
    download(savedAs, `${JSON.stringify(toFile(kept, model), null, 1)}\n`);
    if (read.length) goTo(kept);
    else edit(now);
    byId("saved").scrollIntoView({ block: "nearest" });
  }

  async function open(file) {
    try {
      const opened = fromFile(await new Response(file).json().catch(() => null), model, file.name.replace(/\.json$/i, ""));
      if (mayLeave()) begin(opened);
    } catch (error) {
      showProblem(`${file.name} cannot be opened. ${error.message}`);
    }
  }

  byId("step").onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  byId("name").oninput = () => edit(renamed(now, byId("name").value));
  byId("name").onchange = () => {
    if (!now.name.trim()) edit(renamed(now, (byId("name").value = freshName())));
    if (step && "audited" in step) goTo(now); // audits are drawn by name
  };
  byId("retry").onclick = () => goTo(now);
  byId("remove").onclick = () => goTo(withoutEntry(now, now.aside.name));
  byId("add-known").onclick = () => turnTo({ name: byId("known-name").value, known: true });
  byId("cancel").onclick = () => turnTo(null);
  byId("back").onclick = () => goTo(stepBack(now));
  byId("new").onclick = () => mayLeave() && begin(newCase(freshName()));
  byId("save").onclick = save;
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    if (target.files.length) await open(target.files[0]);
    target.value = "";
  };
  window.onbeforeunload = (event) => {
    if (isUnsaved()) event.preventDefault();
  };
  ignoreDoubleTaps();
  showModel(model);
  begin(newCase(freshName()));
  return { retry: () => goTo(now) };
}
