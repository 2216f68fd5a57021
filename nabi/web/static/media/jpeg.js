// Takes the metadata out of a JPEG, and leaves its pixels as they are.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

const MARK = 0xff;
const [START, END, SCAN, COMMENT] = [0xd8, 0xd9, 0xda, 0xfe];
const [FIRST_RESTART, LAST_RESTART] = [0xd0, 0xd7];
const [FIRST_APPLICATION, LAST_APPLICATION] = [0xe0, 0xef];
// The application segments that say what the colours mean.
const ABOUT_COLOUR = /^(JFIF|ICC_PROFILE|Adobe)/;

/** @param {Bytes} bytes */
export function isJpeg(bytes) {
  return bytes[0] === MARK && bytes[1] === START;
}

/**
 * The picture's segments, up to its end. Phones put more after that, such as a video with its own location.
 * Throws for a file that is cut off, which a browser would draw with a grey half and no complaint.
 * @param {Bytes} bytes
 */
export function pictureSegments(bytes) {
  const segments = [];
  let start = nextMarker(bytes, 2);
  while (bytes[start + 1] !== END) {
    const kind = bytes[start + 1];
    const end = start + 2 + ((bytes[start + 2] << 8) | bytes[start + 3]);
    const next = nextMarker(bytes, end);
    const segment = bytes.subarray(start, kind === SCAN ? next : end);
    if (!isMetadata(kind, segment)) segments.push(segment);
    start = next;
  }
  return segments;
}

/** @param {Bytes[]} segments */
export function jpegParts(segments) {
  return [new Uint8Array([MARK, START]), ...segments, new Uint8Array([MARK, END])];
}

/**
 * @param {Bytes} bytes
 * @param {number} from
 */
function nextMarker(bytes, from) {
  for (let at = bytes.indexOf(MARK, from); at >= 0; at = bytes.indexOf(MARK, at + 1)) {
    const kind = bytes[at + 1];
    const isRestart = kind >= FIRST_RESTART && kind <= LAST_RESTART;
    if (kind && kind !== MARK && !isRestart) return at;
  }
  throw new RangeError("The JPEG is cut off.");
}

/**
 * @param {number} kind
 * @param {Bytes} segment
 */
function isMetadata(kind, segment) {
  if (kind < FIRST_APPLICATION || kind > LAST_APPLICATION) return kind === COMMENT;
  return !ABOUT_COLOUR.test(String.fromCharCode(...segment.subarray(4, 16)));
}
