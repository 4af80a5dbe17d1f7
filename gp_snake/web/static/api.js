// Calls to the server. A failure is an Error with the HTTP `status`, which is 0 if there was none.

export async function api(path, method = "GET", body = undefined) {
  let response, answer;
  try {
    const headers = { "content-type": "application/json" };
    response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) });
    answer = await response.json();
  } catch {
    const message = "The server does not answer. Every move that was shown is saved.";
    throw Object.assign(new Error(message), { status: 0 });
  }
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.error ?? response.statusText), { status: response.status });
}
