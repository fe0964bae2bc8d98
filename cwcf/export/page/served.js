// The served page's start: each step comes from the service. The token stays in memory alone.

let token = "";

async function call(route, request) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const options = request ? { method: "POST", headers, body: JSON.stringify(request) } : { headers };
  const response = await fetch(route, options).catch(() => null);
  const content = await response?.json().catch(() => null);
  if (!content) throw new Error("The service does not answer. Your entries are still here: try again, or save the case.");
  if (!response.ok) throw Object.assign(new Error(content.error), { status: response.status });
  return content;
}

async function start() {
  try {
    const model = await call("api/model");
    byId("unlock").hidden = true;
    await walk(model, (request) => call("api/next", request));
  } catch (error) {
    if (error.status !== 401) return showProblem(error.message);
    showProblem(token && "That is not the token. Ask whoever runs the service.");
    byId("unlock").hidden = false;
    byId("token").select();
  }
}

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  token = byId("token").value.trim().replace(/[^!-~]/g, "?"); // a header holds nothing else
  start();
};
start();
