// The token is kept in local storage, which belongs to one port. A cookie would go to every server on this machine.

/** @type {string | undefined} */
export let token = document.body.dataset.token;

try {
  if (token) localStorage.token = token;
  else token = localStorage.token;
} catch {
  // Storage is blocked. The page still works, until it is reloaded.
}

// When the host starts again on the same port, opening its new address brings the older tabs back too.
addEventListener("storage", (event) => event.key === "token" && event.newValue && (token = event.newValue));

/**
 * @param {string} address of this server
 * @param {Record<string, string>} [query]
 */
export function withToken(address, query = {}) {
  const url = new URL(address, location.href);
  for (const [name, value] of Object.entries({ ...query, token })) url.searchParams.set(name, value);
  return url.href;
}
