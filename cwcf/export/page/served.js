// The served page's entry point. Each step comes from the service. The token is kept only in
// memory.

const PATIENCE = 30000; // milliseconds
// A proxy may serve the page under a path, with or without a slash at its end.
const API = `${location.origin}${location.pathname.replace(/\/?$/, "/")}api/`;
let token = "";
let walker = null;

async function call(route, request) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const options = { headers, signal: AbortSignal.timeout(PATIENCE), ...(request && { method: "POST", body: JSON.stringify(request) }) };
  const response = await fetch(API + route, options).catch(() => null);
  const content = await response?.json().catch(() => null);
  if (response?.status === 401) {
    byId("unlock").hidden = false;
    byId("token").select();
    throw new Error(token && "That is not the token, or it has been changed. Ask whoever runs the service.");
  }
  if (response?.status === 409) throw new Error("The service now runs another model. Save this case, and reload the page for a new one.");
  if (response?.ok && content) return content;
  const advice = walker ? "Your entries are still here: try again, or save the case." : "Reload the page in a while.";
  // The one whose value was refused.
  const feature = /^(?:known|bought|unavailable)\.(.*)$/s.exec(content?.field)?.[1];
  throw Object.assign(new Error(content?.error ?? `The service does not answer. ${advice}`), { feature });
}

async function start() {
  byId("about").textContent = "Waiting for the service";
  try {
    const model = await call("model");
    walker ??= walk(model, (request) => call("next", request));
  } catch (error) {
    byId("about").textContent = "";
    showProblem(error.message);
  }
}

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  // A header may hold only printable ASCII.
  token = byId("token").value.trim().replace(/[^!-~]/g, "?");
  byId("unlock").hidden = true;
  if (walker) walker.retry();
  else start();
};
start();
