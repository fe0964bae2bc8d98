// Walks one case. `model` is what GET /api/model gives, and `next` answers as POST /api/next does.
// Every action turns the case into another at once, so nothing hangs on the service.

// The local time, and a few letters that tell apart the cases of one minute.
function freshName() {
  const local = new Date(Date.now() - 60000 * new Date().getTimezoneOffset()).toJSON();
  return `${local.slice(0, 10)} ${local.slice(11, 13)}h${local.slice(14, 16)} ${Math.random().toString(36).slice(2, 6)}`;
}

function walk(model, next) {
  const features = new Map(model.features.map((feature) => [feature.name, feature]));
  let now; // the case
  let step; // what `next` said of it, or null
  let kept; // the case as it was begun, opened or last saved
  let latestCall;
  let fields = [];

  const content = (some) => JSON.stringify([some.name, [...some.entries]]);
  const isUnsaved = () => content(now) !== content(kept) || now.drafts.size > 0 || Boolean(now.aside?.draft);
  const mayLeave = () => !isUnsaved() || confirm(`The case "${now.name}" has entries that are not saved. Discard them?`);
  const mayLeaveAside = () => !now.aside?.draft || confirm("What you typed there is not entered yet. Discard it?");

  function show() {
    const names = now.aside ? [now.aside.name] : step ? [...step.next, ...step.pending] : [];
    fields = names.map((name, at) => {
      const entry = now.entries.get(name);
      const draft = (now.aside ? now.aside.draft : now.drafts.get(name)) ?? draftOf(entry);
      const free = Boolean(now.aside?.known) || entry?.status === "known";
      return makeField(model, features.get(name), `field-${at}`, draft, free, (typed) => (now = withDraft(now, name, typed)));
    });
    byId("case").hidden = false;
    if (byId("name").value !== now.name) byId("name").value = now.name;
    showStanding(model, step);
    showEntries(now, step, features, (name) => mayLeaveAside() && turnTo({ name, known: false }));
    showForm(now, step, features, fields);
  }

  function turnTo(aside) {
    now = withAside(now, aside);
    show();
  }

  // Only the answer to the latest call counts.
  async function goTo(changed) {
    const call = (latestCall = Symbol());
    [now, step] = [changed, null];
    showProblem("");
    show();
    try {
      const found = await next(toRequest(now, model));
      if (call !== latestCall) return;
      [now, step] = [{ ...now, rounds: found.rounds }, found];
      show();
    } catch (error) {
      if (call === latestCall) showProblem(error.message);
    }
  }

  // The case with the entries of these fields, or null if one of them cannot be read.
  function withTyped(some) {
    const read = some.map((field) => [field.name, field.read()]);
    some[read.findIndex(([, entry]) => !entry)]?.control.focus();
    return read.every(([, entry]) => entry) ? withEntries(now, new Map(read)) : null;
  }

  function save() {
    const begun = fields.filter(({ name }) => (now.aside ? now.aside.draft : now.drafts.has(name)));
    const changed = begun.length ? withTyped(begun) : now;
    if (!changed) return;
    kept = changed;
    const file = { ...toRequest(kept, model), saved: new Date().toJSON() };
    download(`case ${kept.name.replace(/[\\/:*?"<>|\p{C}]/gu, "_").trim()}.json`, `${JSON.stringify(file, null, 1)}\n`);
    if (begun.length) goTo(changed);
  }

  async function open(file) {
    try {
      const opened = fromFile(await new Response(file).json().catch(() => null), model, file.name.replace(/\.json$/i, ""));
      if (mayLeave()) goTo((kept = opened));
    } catch (error) {
      showProblem(`${file.name} cannot be opened. ${error.message}`);
    }
  }

  byId("step").onsubmit = (event) => {
    event.preventDefault();
    const changed = fields.length && withTyped(fields);
    if (changed) goTo(changed);
  };
  byId("name").oninput = () => (now = renamed(now, byId("name").value));
  byId("name").onchange = () => {
    if (!now.name.trim()) now = renamed(now, (byId("name").value = freshName()));
    if (step && "audited" in step) goTo(now); // audits are drawn by name
  };
  byId("retry").onclick = () => goTo(now);
  byId("remove").onclick = () => goTo(withoutEntry(now, now.aside.name));
  byId("add-known").onclick = () => mayLeaveAside() && turnTo({ name: byId("known-name").value, known: true });
  byId("cancel").onclick = () => turnTo(null);
  byId("back").onclick = () => goTo(stepBack(now));
  byId("new").onclick = () => mayLeave() && goTo((kept = newCase(freshName())));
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
  goTo((kept = newCase(freshName())));
  return { retry: () => goTo(now) };
}
