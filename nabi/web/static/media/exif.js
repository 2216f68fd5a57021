// Copies a photo's dates and orientation into a new EXIF block, and nothing else. The server reads what they mean.

/** @typedef {Map<number, number | Uint8Array>} Tags A number for the orientation, and bytes for the others. */

// Every format keeps EXIF as a small TIFF file, so looking for its start saves a parser for each format.
const TIFF_START = /II\*\0|MM\0\*/g;
const ORIENTATION = 0x0112;
const EXIF_DIRECTORY = 0x8769;
const MAIN_TAGS = [ORIENTATION, 0x0132]; // and DateTime
const EXIF_TAGS = [0x9003, 0x9004, 0x9010, 0x9011, 0x9012]; // DateTimeOriginal, DateTimeDigitized, the three offsets
const [TEXT, SHORT, LONG] = [2, 3, 4];
const ENTRY_BYTES = 12;
const INLINE_BYTES = 4; // a value that is no longer than this stands in its entry
const LONGEST_TEXT = 32;
const FIRST_DIRECTORY = 8;

/**
 * Returns where the block starts, and its tags.
 * @param {Uint8Array} bytes
 * @returns {{ start: number | null, tags: Tags }}
 */
export function findExif(bytes) {
  for (const { index } of new TextDecoder("latin1").decode(bytes).matchAll(TIFF_START)) {
    const tags = readTags(bytes.subarray(index));
    if (tags.size) return { start: index, tags };
  }
  return { start: null, tags: new Map() };
}

/** @param {Tags} tags */
export function withoutOrientation(tags) {
  return new Map([...tags].filter(([tag]) => tag !== ORIENTATION));
}

/** @param {Uint8Array} tiff */
function readTags(tiff) {
  const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.length);
  const littleEndian = tiff[0] === "I".charCodeAt(0);
  // What points outside the file reads as 0, since a photo with a broken tag is still a photo.
  /** @param {number} at */
  const short = (at) => (at + 2 <= tiff.length ? view.getUint16(at, littleEndian) : 0);
  /** @param {number} at */
  const long = (at) => (at + 4 <= tiff.length ? view.getUint32(at, littleEndian) : 0);
  /** @param {number} at */
  const entriesAt = (at) => Array.from({ length: short(at) }, (_, index) => at + 2 + index * ENTRY_BYTES);

  const main = entriesAt(long(4));
  const pointer = main.find((entry) => short(entry) === EXIF_DIRECTORY);
  /** @type {Tags} */
  const tags = new Map();
  for (const entry of pointer ? [...entriesAt(long(pointer + 8)), ...main] : main) {
    const [tag, type, count] = [short(entry), short(entry + 2), long(entry + 4)];
    if (tag === ORIENTATION) {
      tags.set(tag, type === LONG ? long(entry + 8) : short(entry + 8));
    } else if ((MAIN_TAGS.includes(tag) || EXIF_TAGS.includes(tag)) && count > INLINE_BYTES) {
      const start = long(entry + 8);
      tags.set(tag, tiff.slice(start, start + Math.min(count, LONGEST_TEXT)));
    }
  }
  return tags;
}

/**
 * A JPEG segment that holds the tags: the main directory, the EXIF directory, and then their texts.
 * @param {Tags} tags
 */
export function exifSegment(tags) {
  /** @param {number[]} wanted */
  const entriesFor = (wanted) =>
    [...tags].filter(([tag]) => wanted.includes(tag)).sort(([one], [other]) => one - other);
  const [main, exif] = [entriesFor(MAIN_TAGS), entriesFor(EXIF_TAGS)];
  const exifAt = FIRST_DIRECTORY + directoryBytes(main.length + 1);
  main.push([EXIF_DIRECTORY, exifAt]);
  const textsAt = exifAt + directoryBytes(exif.length);
  /** @type {number[]} */
  const texts = [];

  /** @param {[number, number | Uint8Array]} tagAndValue */
  function entry([tag, value]) {
    if (typeof value === "number") {
      const isShort = tag === ORIENTATION;
      return [two(tag), two(isShort ? SHORT : LONG), four(1), isShort ? [...two(value), 0, 0] : four(value)];
    }
    const at = textsAt + texts.length;
    texts.push(...value);
    return [two(tag), two(TEXT), four(value.length), four(at)];
  }

  const directories = [main, exif].flatMap((entries) =>
    [two(entries.length), ...entries.flatMap(entry), four(0)].flat(),
  );
  const body = [...new TextEncoder().encode("Exif\0\0MM\0*"), ...four(FIRST_DIRECTORY), ...directories, ...texts];
  return new Uint8Array([0xff, 0xe1, ...two(body.length + 2), ...body]);
}

/** @param {number} entries */
function directoryBytes(entries) {
  return 2 + entries * ENTRY_BYTES + 4;
}

/** @param {number} number */
function two(number) {
  return [(number >> 8) & 0xff, number & 0xff];
}

/** @param {number} number */
function four(number) {
  return [...two(number >> 16), ...two(number)];
}
