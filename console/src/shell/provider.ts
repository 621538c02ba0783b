/** The trip to the identity provider. The address to come back to stays in this tab, so no server learns of it. */

const RETURN_KEY = "tarn.return";

/** By the `oidc` in the address that the server sends the browser back to. */
export const PROVIDER_FAILURES = new Map([
  ["expired", "That sign-in took too long, or began in another tab or at another address. Try again."],
  ["refused", "Your identity provider did not sign you in."],
  ["failed", "The server could not confirm who you are with the identity provider. The lake's audit says why."],
]);

export function leaveForProvider() {
  const isBack = new URLSearchParams(location.search).has("oidc");
  if (!isBack) sessionStorage.setItem(RETURN_KEY, location.pathname + location.search + location.hash);
  location.assign("/api/session/oidc");
}

/** Call it before the router reads the address. */
export function returnFromProvider() {
  if (new URLSearchParams(location.search).get("oidc") !== "done") return;
  history.replaceState(null, "", location.origin + (sessionStorage.getItem(RETURN_KEY) ?? "/"));
  sessionStorage.removeItem(RETURN_KEY);
}
