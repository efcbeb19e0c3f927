// Sending a file by tus 1.0, so that it goes on from where a dropped connection left it.

import { api, request, sleep } from "./api.js";

const CHUNK_BYTES = 2 ** 23;
const MOST_FAILURES = 8;
const TUS = { "Tus-Resumable": "1.0.0" };

const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
const offsetOf = (response) => Number(response.headers.get("Upload-Offset"));

/** Store a file as a clip. `fields` are those of `POST /clips`; `onProgress` gets the share sent. */
export async function upload(file, fields, onProgress, signal) {
  const metadata = Object.entries({ ...fields, filename: file.name })
    .filter(([, value]) => value)
    .map(([name, value]) => `${name} ${base64(value)}`);
  const creation = { ...TUS, "Upload-Length": file.size, "Upload-Metadata": metadata.join(",") };
  const { id } = await api("/uploads", { method: "POST", headers: creation, signal });
  const address = `/uploads/${id}`;

  let offset = 0;
  let failures = 0;
  while (offset < file.size) {
    try {
      if (failures) {
        offset = offsetOf(await request(address, { method: "HEAD", headers: TUS, signal }));
        if (offset === file.size) return; // only the last reply was lost
      }
      const headers = { ...TUS, "Upload-Offset": offset, "Content-Type": "application/offset+octet-stream" };
      const body = file.slice(offset, offset + CHUNK_BYTES);
      offset = offsetOf(await request(address, { method: "PATCH", headers, body, signal }));
      failures = 0;
      onProgress(offset / file.size);
    } catch (error) {
      // A conflict means that the service was still saving what came before the drop.
      if (!(error.passing || error.status === 409) || failures === MOST_FAILURES) throw error;
      await sleep(0.5 * 2 ** failures++, signal);
    }
  }
}
