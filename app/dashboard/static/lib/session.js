// Who is signed in. The key is traded for a cookie that scripts cannot read, and is then forgotten.

import { ApiError, api, bearer, request } from "./api.js";

export const currentKey = () => api("/dashboard/session");

export const signOut = () => request("/session", { method: "DELETE" });

export async function signIn(secret) {
  try {
    return await api("/session", { method: "POST", headers: bearer(secret) });
  } catch (error) {
    throw error.status === 401 ? new ApiError(401, "That key is wrong, revoked or expired.") : error;
  }
}

export const may = (key, scope) => key.scopes.includes(scope) || key.scopes.includes("admin");
