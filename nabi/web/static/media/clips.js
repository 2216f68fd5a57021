// A clip is sent whole, since a browser cannot make it smaller. Only the place where it was filmed is blanked.

// As phones write it (ISO 6709): +37.5665+126.9780+038.000/
const PLACE = /[+-]\d{1,2}\.\d+[+-]\d{1,3}\.\d+([+-][\d.]+)?/g;
const HEADER_BYTES = 16;

/** @param {File} file */
export function isClip(file) {
  return file.type.startsWith("video/") || /\.(mp4|m4v|mov|avi)$/i.test(file.name);
}

/**
 * An MP4 or MOV is a row of boxes, and its tags are in the one called moov. No byte moves, so it still plays.
 * @param {File} file
 */
export async function withoutPlace(file) {
  let start = 0;
  while (start + HEADER_BYTES <= file.size) {
    const header = await file.slice(start, start + HEADER_BYTES).arrayBuffer();
    const view = new DataView(header);
    const size = view.getUint32(0) === 1 ? view.getUint32(8) * 2 ** 32 + view.getUint32(12) : view.getUint32(0);
    if (size < 8) break;
    if (asText(header.slice(4, 8)) === "moov") {
      const tags = blanked(new Uint8Array(await file.slice(start, start + size).arrayBuffer()));
      return new File([file.slice(0, start), tags, file.slice(start + size)], file.name, { type: file.type });
    }
    start += size;
  }
  return file;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
function blanked(bytes) {
  for (const found of asText(bytes).matchAll(PLACE)) {
    bytes.set(new TextEncoder().encode(found[0].replace(/\d/g, "0")), found.index);
  }
  return bytes;
}

/**
 * One letter for each byte, so that a place in the text is a place in the file.
 * @param {ArrayBuffer | Uint8Array} bytes
 */
function asText(bytes) {
  return new TextDecoder("latin1").decode(bytes);
}
