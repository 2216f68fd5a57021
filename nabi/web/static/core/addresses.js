// The address of a screen, such as #/cat?id=7.

const FIRST_SCREEN = "identify";

/** @param {string} address */
export function partsOf(address) {
  const [name, query = ""] = address.slice("#/".length).split("?");
  return { name: name || FIRST_SCREEN, query };
}

/**
 * "" and "#/identify" are one place.
 * @param {string} address
 */
export function keyOf(address) {
  const { name, query } = partsOf(address);
  return `${name}?${new URLSearchParams(query)}`;
}

/** @param {string} address */
export function isAt(address) {
  return keyOf(address) === keyOf(location.hash);
}
