// Requests to the service. A failure is an ApiError whose message is a sentence for the user.

export class ApiError extends Error {
  /** `status` is 0 when there was no reply. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may succeed in a while. */
  get passing() {
    return [0, 423, 429, 502, 503, 504].includes(this.status);
  }
}

/** A tag for template strings that keeps each value within its own path segment or parameter. */
export const url = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** A successful response. Takes the options of `fetch`, and `json` for a body. */
export async function request(address, { json, ...options } = {}) {
  if (json) {
    options.body = JSON.stringify(json);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(address, options).catch((error) => {
    throw options.signal?.aborted ? error : new ApiError(0, "The service cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorised"));
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.detail ?? `The service answered HTTP ${response.status}.`);
}

export const api = async (address, options) => (await request(address, options)).json();

export const bearer = (key) => ({ Authorization: `Bearer ${encodeURIComponent(key.trim())}` });

export const isPending = ({ status }) => status === "queued" || status === "processing";

export function sleep(seconds, signal) {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds)).then(() => signal?.throwIfAborted());
}

/** A resource, once the work behind it is done. */
export async function finished(address, options) {
  for (let pauseS = 0.2; ; pauseS = Math.min(1.5 * pauseS, 2)) {
    const body = await api(address, options);
    if (body.status === "failed") throw new ApiError(200, body.error ?? "The work failed.");
    if (!isPending(body)) return body;
    await sleep(pauseS, options.signal);
  }
}

/** Null in place of something that has been erased or replaced. Use as `.catch(nullIfGone)`. */
export function nullIfGone(error) {
  if (error.status === 404) return null;
  throw error;
}
