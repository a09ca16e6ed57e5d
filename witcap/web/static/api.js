// Requests to witcap's server. A failure is an Error in words for the user.

export const MAX_FILE_BYTES = 29_000_000;

export const base64 = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
  reader.onerror = () => reject(new Error(`${file.name} can't be read. Choose it again.`));
  reader.readAsDataURL(file);
});

export async function post(route, body, signal) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const response = await fetch(`/api/${route}`, options).catch(() => {
    signal?.throwIfAborted();
    throw new Error("witcap isn't answering. Is `witcap serve` still running?");
  });
  const result = await response.json().catch(() => ({}));
  signal?.throwIfAborted();
  if (response.ok) return result;
  const message = result.error ?? "witcap failed at this. Its terminal has the cause.";
  throw Object.assign(new Error(message), { status: response.status });
}
